#pragma once

#include <cstdint>

#include "audio.hpp"
#include "combat.hpp"
#include "hud.hpp"
#include "level.hpp"
#include "memory.hpp"
#include "physics.hpp"
#include "script.hpp"

namespace demo {

/// What a frame does depends only on its number, never on the clock or on the build.
class Game {
 public:
  explicit Game(Memory& memory);

  void update(std::uint64_t frame);
  /// Waits for the audio thread, and returns a digest of all that has happened.
  std::uint64_t settle();

 private:
  void change_level(std::uint64_t frame);
  void carry_out(const Order& order);

  Levels levels_;
  Physics physics_;
  Mixer mixer_;
  Combat combat_;
  Script script_;
  std::unique_ptr<Hud> hud_;
  std::uint64_t path_costs_ = 0;
};

}  // namespace demo
