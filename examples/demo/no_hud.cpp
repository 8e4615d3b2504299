#include "hud.hpp"

namespace demo {

std::unique_ptr<Hud> make_hud(heapwright::Heap& /*heap*/) { return nullptr; }

}  // namespace demo
