#include <array>
#include <boost/pool/pool.hpp>
#include <heapwright/heapwright.hpp>
#include <memory_resource>
#include <optional>

#include "tests/bench/alloc/race.hpp"

namespace heapwright::bench {
namespace {

constexpr std::size_t kTweens = 1000;

struct Tween {
  Tween(float* animated, float end) noexcept : target(animated), to(end) {}
  float* target;
  float from = 0;
  float to;
  float elapsed_seconds = 0;
  float duration_seconds = 1;
  void (*on_complete)(void*) = nullptr;
  void* context = nullptr;
  std::uint32_t easing = 0;
  std::uint32_t loops = 1;
};

/// Checks nothing and counts nothing.
class BareFreeList {
 public:
  BareFreeList() {
    for (Node& node : nodes_) deallocate(&node, 0);
  }
  void* allocate(std::size_t /*size*/) {
    Node* node = head_;
    if (node != nullptr) head_ = node->next;
    return node;
  }
  void deallocate(void* block, std::size_t /*size*/) { head_ = new (block) Node{head_}; }

 private:
  union Node {
    Node* next;
    std::array<std::byte, sizeof(Tween)> bytes;
  };
  Node* head_ = nullptr;
  std::array<Node, kTweens> nodes_{};
};

struct BoostPool {
  void* allocate(std::size_t /*size*/) { return pool.malloc(); }
  void deallocate(void* block, std::size_t /*size*/) { pool.free(block); }
  boost::pool<> pool{sizeof(Tween)};
};

/// Gives an allocator of bytes the interface of a pool.
template <class Allocator>
struct Constructing {
  template <class... Args>
  explicit Constructing(Args... args) : allocator(args...) {}
  Tween* borrow(float* target, float to) { return new (allocator.allocate(sizeof(Tween))) Tween(target, to); }
  void release(Tween* tween) {
    tween->~Tween();
    allocator.deallocate(tween, sizeof(Tween));
  }
  Allocator allocator;
};

struct NewAndDelete {
  static Tween* borrow(float* target, float to) { return new Tween(target, to); }
  static void release(Tween* tween) { delete tween; }
};

template <class Source>
struct Tweens {
  template <class... Args>
  explicit Tweens(std::size_t batches_per_round, Args... args)
      : batches(batches_per_round), source(std::in_place, args...) {}

  template <class Probe>
  void round(Probe probe) {
    for (std::size_t batch = 0; batch < batches; ++batch) {
      for (Tween*& tween : live) {
        probe([&] { tween = source->borrow(&value, 1.0F); });
        escape(tween);
      }
      for (Tween* tween : live) {
        probe([&] { source->release(tween); });
        escape(tween);
      }
    }
  }

  std::size_t batches;
  std::optional<Source> source;
  std::array<Tween*, kTweens> live{};
  float value = 0;
};

template <class Source, class... Args>
auto tweens(std::size_t batches, const Args&... args) {
  return std::make_shared<Tweens<Source>>(batches, args...);
}

void race_steady_state() {
  constexpr std::size_t kBatches = 200;
  using Options = PoolOptions<Tween>;
  Race race("Borrow 1,000 tweens, then release them", kTweens * kBatches, 40);
  race.enter("Bare free list", tweens<Constructing<BareFreeList>>(kBatches));
  race.enter("Heapwright, no lock", tweens<Pool<Tween>>(kBatches, Options{.initial = kTweens, .thread_safe = false}));
  race.enter("Heapwright, no lock, grown from 100",
             tweens<Pool<Tween>>(kBatches, Options{.initial = 100, .grow_by = 100, .thread_safe = false}));
  race.enter("Heapwright, locked", tweens<Pool<Tween>>(kBatches, Options{.initial = kTweens}));
  race.enter("Boost.Pool", tweens<Constructing<BoostPool>>(kBatches));
  race.enter("`std::pmr` pools, no lock", tweens<Constructing<std::pmr::unsynchronized_pool_resource>>(kBatches));
  race.enter("`new` and `delete` (glibc)", tweens<NewAndDelete>(kBatches));
  race.enter("mimalloc", tweens<Constructing<PeerMalloc>>(kBatches, MIMALLOC_LIBRARY));
  race.enter("jemalloc", tweens<Constructing<PeerMalloc>>(kBatches, JEMALLOC_LIBRARY));
  race.run();
}

void race_first_burst() {
  Race race("The first 1,000 tweens of a new pool", kTweens, 500);
  race.enter("`new` and `delete` (glibc, warm)", tweens<NewAndDelete>(1));
  for (const std::size_t initial : {kTweens, kTweens / 10}) {
    const auto runner = tweens<Pool<Tween>>(1);
    race.enter(
        initial == kTweens ? "Heapwright, prewarmed with 1,000" : "Heapwright, under-warmed with 100", runner,
        [=] { runner->source.emplace(PoolOptions<Tween>{.initial = initial, .grow_by = 100, .thread_safe = false}); });
  }
  race.run();
}

}  // namespace

void race_pools() {
  race_steady_state();
  race_first_burst();
}

}  // namespace heapwright::bench
