#pragma once

#include <cstddef>
#include <cstdint>

namespace heapwright::tracer::stacks {

/// How to get from a frame to its caller's, at one return address. The caller's stack pointer is the frame's top,
/// which DWARF calls the CFA, and the return address into the caller is the word below that.
struct UnwindRule {
  enum class Kind : std::uint8_t {
    unknown,
    /// The top is the stack pointer plus `top_offset`.
    fixed_size,
    /// The top is the frame pointer plus `top_offset`: code with frame pointers, or with alloca.
    frame_pointer,
    /// The top is stored at the frame pointer plus `top_offset`, and the caller's frame pointer at the frame pointer.
    /// GCC does this where it has to realign the stack.
    realigned,
    /// A thread's first function, or code with no unwind table.
    outermost,
    /// A signal frame or unusual assembly, for libunwind.
    unusual,
    /// Nothing is mapped there, so this is what lies above a fiber's first function.
    not_code,
  };

  std::int32_t top_offset;
  Kind kind;
  /// Where the caller's frame pointer is saved, in words below the top. 0 if it is still in its register.
  std::uint8_t saved_fp_words : 7;
  /// The module could be unloaded, so the rule holds only while is_module_at() does.
  std::uint8_t is_in_plugin : 1;
  std::uint16_t module;
};
static_assert(sizeof(UnwindRule) == sizeof(std::uint64_t));

/// The rule at an instruction, from an object's .eh_frame_hdr. Leaves the module out.
UnwindRule read_unwind_rule(const std::byte* unwind_index, std::uintptr_t address) noexcept;

}  // namespace heapwright::tracer::stacks
