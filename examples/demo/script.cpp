#include "script.hpp"

#include <heapwright/adapters/lua.hpp>
#include <lua.hpp>
#include <stdexcept>

namespace demo {
namespace {

// No pairs() and no math.random: Lua seeds both differently in each run.
constexpr const char* kEnemyScript = R"lua(
local FIRE, DROP_CRATE, PLAY_SOUND = 1, 2, 3
local enemies, spawned, orders, log = {}, 0, nil, {}

local function order(kind, x, y) orders[#orders + 1] = { kind, x, y } end

local function live(id)
  local name = string.format("enemy-%05d", id)
  local trail = {}
  order(DROP_CRATE, math.sin(id) * 4, math.cos(id * 3) * 4)
  for age = 1, 40 + id * 37 % 90 do
    local position = { x = math.sin(id + age / 20) * 30, y = math.cos(id * 2 + age / 30) * 30 }
    trail[age % 24 + 1] = position
    if (age + id) % 12 == 0 then order(FIRE, position.x, position.y) end
    coroutine.yield()
  end
  order(PLAY_SOUND, 110 + id * 53 % 770, 0)
  log[id % 200 + 1] = name .. (" fell"):rep(id % 30)
end

function update(frame)
  orders = {}
  local wave = frame // 45 % 3
  for _ = 1, frame % 2 == 0 and wave + 1 or 0 do
    spawned = spawned + 1
    enemies[#enemies + 1] = { id = spawned, mind = coroutine.create(live) }
  end
  local survivors = {}
  for _, enemy in ipairs(enemies) do
    assert(coroutine.resume(enemy.mind, enemy.id))
    if coroutine.status(enemy.mind) ~= "dead" then survivors[#survivors + 1] = enemy end
  end
  enemies = survivors
  return orders
end
)lua";

float element(lua_State* lua, int index) {
  lua_rawgeti(lua, -1, index);
  const auto value = static_cast<float>(lua_tonumber(lua, -1));
  lua_pop(lua, 1);
  return value;
}

}  // namespace

Script::Script(heapwright::Heap& heap) : lua_(lua_newstate(heapwright::allocate_for_lua, &heap), lua_close) {
  if (!lua_) throw std::runtime_error("Lua has no memory to start");
  const heapwright::Tag tag("script-library");
  luaL_openlibs(lua_.get());
  check(luaL_loadstring(lua_.get(), kEnemyScript));
  check(lua_pcall(lua_.get(), 0, 0, 0));
}

void Script::update(std::uint64_t frame, const std::function<void(const Order&)>& carry_out) {
  const heapwright::Tag tag("enemies");
  lua_State* lua = lua_.get();
  lua_getglobal(lua, "update");
  lua_pushinteger(lua, static_cast<lua_Integer>(frame));
  check(lua_pcall(lua, 1, 1, 0));
  for (int index = 1; lua_rawgeti(lua, -1, index) == LUA_TTABLE; ++index) {
    carry_out({static_cast<Order::Kind>(static_cast<int>(element(lua, 1))), element(lua, 2), element(lua, 3)});
    lua_pop(lua, 1);
  }
  lua_pop(lua, 2);
}

void Script::check(int status) const {
  if (status != LUA_OK) throw std::runtime_error(lua_tostring(lua_.get(), -1));
}

}  // namespace demo
