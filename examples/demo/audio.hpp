#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <heapwright/heapwright.hpp>
#include <mutex>
#include <thread>

namespace demo {

/// Synthesises and mixes sounds on a thread of its own, one block a frame, so that the result is the same each run.
class Mixer {
 public:
  explicit Mixer(heapwright::Heap& heap);
  Mixer(const Mixer&) = delete;
  Mixer& operator=(const Mixer&) = delete;
  ~Mixer();

  /// Starts with the next block. Sounds past the voice limit are dropped.
  void play(int pitch);
  /// Hands this frame's sounds to the thread.
  void submit();
  /// Waits until the thread is idle, and returns a digest of all that it mixed.
  std::uint64_t finish_block();

 private:
  struct Voice {
    std::int16_t* samples = nullptr;
    std::size_t count = 0;
    std::size_t position = 0;
  };
  struct Requests {
    std::array<int, 8> pitches{};
    std::size_t count = 0;
  };

  void run();
  void start_voice(int pitch);
  void mix_block();
  void end_voice(Voice& voice);

  heapwright::Heap& heap_;
  Requests gathering_;

  // The thread's own while `has_work_` is set.
  Requests submitted_;
  std::array<Voice, 48> voices_{};
  std::uint64_t digest_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_work_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace demo
