#pragma once

#include <cstdint>
#include <functional>
#include <heapwright/heapwright.hpp>
#include <memory>

struct lua_State;

namespace demo {

/// What the script wants the engine to do.
struct Order {
  enum class Kind : std::uint8_t { fire = 1, drop_crate, play_sound };
  Kind kind;
  float x;
  float y;
};

/// The enemies' behaviour, in Lua. Errors of the script are thrown as std::runtime_error.
class Script {
 public:
  explicit Script(heapwright::Heap& heap);

  void update(std::uint64_t frame, const std::function<void(const Order&)>& carry_out);

 private:
  void check(int status) const;

  std::unique_ptr<lua_State, void (*)(lua_State*)> lua_;
};

}  // namespace demo
