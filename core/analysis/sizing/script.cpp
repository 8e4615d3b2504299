#include "analysis/sizing/script.hpp"

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "analysis/sizing/placement.hpp"
#include "os/file.hpp"

namespace heapwright::analysis {
namespace {

// A request is a varint of its slot and verb, and then one of its size and alignment, unless it is a release.
enum Verb : std::uint8_t { kAllocate, kReallocate, kRelease };
constexpr unsigned kVerbBits = 2;
constexpr unsigned kAlignmentBits = 6;
constexpr std::size_t kPieceBytes = 32 << 10;
/// On a page, and on nothing larger, as a mapping may be.
constexpr std::uint64_t kTrialBase = 4096;

[[noreturn]] void throw_script_error() {
  throw std::runtime_error(std::string("cannot use a temporary file: ") + os::last_error());
}

/// One run of a script.
class Trial {
 public:
  Trial(std::uint64_t heap_bytes, std::size_t slots) : heap_(kTrialBase, heap_bytes), blocks_(slots) {}

  bool run(const std::string& requests) {
    const char* const end = requests.data() + requests.size();
    for (const char* next = requests.data(); next != end;) {
      const std::uint64_t head = protozero::decode_varint(&next, end);
      const std::uint64_t verb = head % (1 << kVerbBits);
      Placed& placed = blocks_[head >> kVerbBits];
      if (verb == kRelease) {
        heap_.release(placed.block);
        continue;
      }
      const std::uint64_t shape = protozero::decode_varint(&next, end);
      const std::uint64_t size = shape >> kAlignmentBits;
      if (verb == kAllocate) placed.alignment_log2 = static_cast<std::uint8_t>(shape % (1 << kAlignmentBits));
      if (verb == kReallocate && heap_.resize(placed.block, size)) continue;
      const Placement::Block block = heap_.allocate(size, std::uint64_t{1} << placed.alignment_log2);
      if (block == 0) return false;
      if (verb == kReallocate) heap_.release(placed.block);
      placed.block = block;
    }
    return true;
  }

 private:
  struct Placed {
    Placement::Block block;
    std::uint8_t alignment_log2;
  };

  Placement heap_;
  std::vector<Placed> blocks_;
};

}  // namespace

ScriptFile::Piece ScriptFile::append(const std::string& bytes) {
  if (!file_) file_.reset(std::tmpfile());
  if (!file_ || std::fseek(file_.get(), 0, SEEK_END) != 0 ||
      std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
    throw_script_error();
  }
  return {std::exchange(bytes_, bytes_ + bytes.size()), bytes.size()};
}

void ScriptFile::read(Piece piece, std::string& into) const {
  into.resize(piece.bytes);
  if (std::fseek(file_.get(), static_cast<long>(piece.offset), SEEK_SET) != 0 ||
      std::fread(into.data(), 1, into.size(), file_.get()) != into.size()) {
    throw_script_error();
  }
}

void Script::write(unsigned verb, Slot slot, std::uint64_t shape) {
  ++requests_;
  protozero::add_varint_to_buffer(&tail_, std::uint64_t{slot} << kVerbBits | verb);
  if (verb != kRelease) protozero::add_varint_to_buffer(&tail_, shape);
  if (tail_.size() < kPieceBytes) return;
  pieces_.push_back(file_->append(tail_));
  tail_.clear();
}

void Script::set_extent(Slot slot, std::uint64_t extent) {
  extent_bytes_ += extent - std::exchange(extents_[slot], extent);
  peak_extent_bytes_ = std::max(peak_extent_bytes_, extent_bytes_);
}

Script::Slot Script::allocate(std::uint64_t size, std::uint8_t alignment_log2) {
  if (spare_slots_.empty()) {
    spare_slots_.push_back(static_cast<Slot>(slots_++));
    extents_.push_back(0);
  }
  const Slot slot = spare_slots_.back();
  spare_slots_.pop_back();
  max_alignment_ = std::max(max_alignment_, std::uint64_t{1} << alignment_log2);
  set_extent(slot, detail::extent_for(size));
  write(kAllocate, slot, size << kAlignmentBits | alignment_log2);
  return slot;
}

void Script::reallocate(Slot slot, std::uint64_t size) {
  set_extent(slot, detail::extent_for(size));
  write(kReallocate, slot, size << kAlignmentBits);
}

void Script::release(Slot slot) {
  set_extent(slot, 0);
  spare_slots_.push_back(slot);
  write(kRelease, slot, 0);
}

void Script::finish() {
  if (tail_.size() > sizeof *this) pieces_.push_back(file_->append(std::exchange(tail_, {})));
  tail_.shrink_to_fit();
  std::vector<std::uint64_t>().swap(extents_);
  std::vector<Slot>().swap(spare_slots_);
}

bool Script::survives(std::uint64_t heap_bytes) const {
  Trial trial(heap_bytes, slots_);
  std::string requests;
  for (const ScriptFile::Piece piece : pieces_) {
    file_->read(piece, requests);
    if (!trial.run(requests)) return false;
  }
  return trial.run(tail_);
}

}  // namespace heapwright::analysis
