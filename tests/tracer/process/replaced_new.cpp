#include <array>
#include <cstddef>
#include <new>

// Replaces only the two simplest forms, as games do. Every other form must still end up in them.
namespace {

alignas(16) std::array<std::byte, 4096> storage;
std::size_t news = 0;
std::size_t deletes = 0;

}  // namespace

void* operator new(std::size_t /*size*/) { return &storage.at(64 * news++); }
void operator delete(void* /*block*/) noexcept { ++deletes; }

int main() {
  delete new int;
  delete[] new int[3];
  delete new (std::nothrow) int;
  delete[] new (std::nothrow) int[3];
  return news == 4 && deletes == 4 ? 0 : 1;
}
