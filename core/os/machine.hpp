#pragma once

#include <ucontext.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

// All that stack capture knows about processors.
namespace heapwright::os {

/// The registers of a thread, as a signal handler gets them.
using MachineContext = ucontext_t;

/// A macro, because the registers describe a frame that must outlive their use.
#define HEAPWRIGHT_SAVE_CONTEXT(context) ::getcontext(&(context))

#if defined(__x86_64__)

/// Whether UnwindRule can describe this processor's frames. Otherwise libunwind takes every stack.
inline constexpr bool kHasUnwindRules = true;
inline constexpr std::uint64_t kDwarfFramePointer = 6;
inline constexpr std::uint64_t kDwarfStackPointer = 7;
/// The registers that a call preserves.
inline constexpr std::array kDwarfPreservedRegisters{3, 6, 12, 13, 14, 15};

/// A register by its DWARF number, which libunwind uses too.
inline std::optional<std::uintptr_t> register_of(const MachineContext& context, std::size_t number) noexcept {
  static constexpr std::array kOrder{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
                                     REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  if (number >= kOrder.size()) return std::nullopt;
  return context.uc_mcontext.gregs[kOrder[number]];
}

inline std::uintptr_t instruction_of(const MachineContext& context) noexcept {
  return context.uc_mcontext.gregs[REG_RIP];
}

#elif defined(__aarch64__)

inline constexpr bool kHasUnwindRules = false;
inline constexpr std::uint64_t kDwarfFramePointer = 29;
inline constexpr std::uint64_t kDwarfStackPointer = 31;
inline constexpr std::array kDwarfPreservedRegisters{19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};

inline std::optional<std::uintptr_t> register_of(const MachineContext& context, std::size_t number) noexcept {
  const mcontext_t& machine = context.uc_mcontext;
  if (number < kDwarfStackPointer) return machine.regs[number];
  const std::array rest{machine.sp, machine.pc, machine.pstate};
  if (number - kDwarfStackPointer >= rest.size()) return std::nullopt;
  return rest[number - kDwarfStackPointer];
}

inline std::uintptr_t instruction_of(const MachineContext& context) noexcept { return context.uc_mcontext.pc; }

#else
#error "The tracer supports x86-64 and ARM64. Configure with -DHEAPWRIGHT_TOOLS=OFF for the allocators alone."
#endif

}  // namespace heapwright::os
