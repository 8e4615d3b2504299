#include "tracer/runtime/names.hpp"

#include "tracer/runtime/state.hpp"

namespace heapwright::tracer {
namespace {

constexpr std::size_t kNameCells = 1 << 16;
constexpr std::size_t kNameProbes = 16;

/// The stored tail of a Name record, which its header and id precede.
constinit std::array<std::atomic<const std::byte*>, kNameCells> known_names{};
constinit std::atomic<std::uint32_t> names_defined = 0;

format::DefinitionView record_of(const std::byte* tail) noexcept {
  constexpr std::size_t kFront = sizeof(format::DefinitionHeader) + sizeof(format::Name);
  std::span<const std::byte> record(tail - kFront, kFront + format::kMaxNameBytes + 8);
  return format::take_definition(record).value_or(format::DefinitionView{});
}

}  // namespace

std::string_view shortened_name(std::string_view text) noexcept {
  std::size_t size = std::min<std::size_t>(text.size(), format::kMaxNameBytes);
  while (size != 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return {text.data(), size};
}

// Equal texts may have several ids, so a race or a crowded table costs only another record.
format::NameId intern_name(std::string_view text) noexcept {
  text = shortened_name(text);
  const std::uint64_t hash = hash_text(text);
  std::atomic<const std::byte*>* cell = nullptr;
  for (std::size_t probe = 0; probe < kNameProbes; ++probe) {
    cell = &known_names[(hash + probe) % kNameCells];
    const std::byte* tail = cell->load(std::memory_order_acquire);
    if (tail == nullptr) break;
    if (const auto record = record_of(tail); record.text() == text) return record.as<format::Name>().id;
  }
  const format::NameId id{names_defined.fetch_add(1) + 1};
  const std::byte* tail = runtime.session->catalog.append(format::Name{id}, text);
  if (tail == nullptr) return {};
  cell->store(tail, std::memory_order_release);
  return id;
}

}  // namespace heapwright::tracer
