#pragma once

// What the tests of the library adapters, and the examples of docs/integration.md, take for granted.
#include <SDL.h>
#include <heapwright/annotations.h>

#include <heapwright/adapters/bullet.hpp>
#include <heapwright/adapters/imgui.hpp>
#include <heapwright/adapters/lua.hpp>
#include <heapwright/adapters/sdl2.hpp>
#include <lua.hpp>

#include "tests/alloc/example_context.hpp"
