#include "game.hpp"

namespace demo {
namespace {

constexpr std::uint64_t kFramesPerLevel = 120;
constexpr std::uint64_t kUnloadFrame = 110;
constexpr std::uint64_t kFramesBetweenSpikes = 170;
constexpr std::uint64_t kFirstSpike = 75;
constexpr std::uint64_t kFramesBetweenHuds = 15;

}  // namespace

Game::Game(Memory& memory)
    : levels_(memory.level),
      physics_(memory.physics),
      mixer_(memory.audio),
      combat_(memory),
      script_(memory.lua),
      hud_(make_hud(memory.hud)) {}

void Game::update(std::uint64_t frame) {
  change_level(frame);
  script_.update(frame, [this](const Order& order) { carry_out(order); });
  mixer_.submit();
  physics_.step();
  combat_.update();
  if (hud_ && frame % kFramesBetweenHuds == 0) hud_->compose(frame, combat_.hits());
  if (frame % 3 == 0) levels_.stream();
  if (frame % kFramesBetweenSpikes == kFirstSpike) path_costs_ += levels_.rebuild_paths();
}

std::uint64_t Game::settle() {
  return mixer_.finish_block() ^ physics_.digest() ^ (path_costs_ << 20) ^ combat_.hits();
}

void Game::change_level(std::uint64_t frame) {
  if (frame % kFramesPerLevel == 0) levels_.load();
  if (frame % kFramesPerLevel == kUnloadFrame) {
    combat_.clear();
    physics_.remove_crates();
    levels_.unload();
  }
}

void Game::carry_out(const Order& order) {
  if (hud_ && order.kind == Order::Kind::fire) hud_->plot_shot(order.x, order.y);
  switch (order.kind) {
    case Order::Kind::fire: combat_.fire(order.x, order.y); break;
    case Order::Kind::drop_crate: physics_.drop_crate(order.x, order.y); break;
    case Order::Kind::play_sound: mixer_.play(static_cast<int>(order.x)); break;
  }
}

}  // namespace demo
