#pragma once

#include <ucontext.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

// All that the tracer knows about processors.
namespace heapwright::os {

/// The registers of a thread, as a signal handler gets them.
using MachineContext = ucontext_t;

/// A macro, because the registers describe a frame that must outlive their use.
#define HEAPWRIGHT_SAVE_CONTEXT(context) ::getcontext(&(context))

#if defined(__x86_64__)

/// Whether a call leaves the return address in a register, and not at the top of the new frame.
inline constexpr bool kHasLinkRegister = false;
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

/// A saved return address, without the bits that pointer authentication has put in it.
inline std::uintptr_t without_signature(std::uintptr_t address) noexcept { return address; }

/// Whether signal handlers return to this readable address, for systems that have no unwind table there.
inline bool is_signal_return(std::uintptr_t /*address*/) noexcept { return false; }

/// Whether the access that raised a signal was a write.
inline bool was_writing(const MachineContext& context) noexcept {
  return (context.uc_mcontext.gregs[REG_ERR] & 2) != 0;
}

#elif defined(__aarch64__)

inline constexpr bool kHasLinkRegister = true;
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

inline std::uintptr_t without_signature(std::uintptr_t address) noexcept {
  // XPACLRI, which does nothing on a processor without pointer authentication.
  asm("mov x30, %0; hint #7; mov %0, x30" : "+r"(address) : : "x30");
  return address;
}

inline bool is_signal_return(std::uintptr_t address) noexcept {
  constexpr std::uint32_t kLoadSigreturnNumber = 0xd2801168;
  return address % 4 == 0 && *reinterpret_cast<const std::uint32_t*>(address) == kLoadSigreturnNumber;
}

/// From the exception's syndrome, which is one of the records after the registers. An emulator may give none.
inline bool was_writing(const MachineContext& context) noexcept {
  struct Record {
    std::uint32_t magic;
    std::uint32_t bytes;
    std::uint64_t syndrome;
  };
  constexpr std::uint32_t kSyndromeMagic = 0x45535201;
  constexpr std::uint64_t kDataAbortClass = 0x24;
  constexpr std::uint64_t kWriteBit = 1 << 6;
  const auto& records = context.uc_mcontext.__reserved;
  Record record{};
  for (std::size_t offset = 0; offset + sizeof record <= sizeof records; offset += record.bytes) {
    std::memcpy(&record, records + offset, sizeof record);
    if (record.magic == kSyndromeMagic || record.bytes == 0) break;
  }
  return record.magic == kSyndromeMagic && (record.syndrome >> 26 & 0x3f) == kDataAbortClass &&
         (record.syndrome & kWriteBit) != 0;
}

#else
#error "The tracer supports x86-64 and ARM64. Configure with -DHEAPWRIGHT_TOOLS=OFF for the allocators alone."
#endif

}  // namespace heapwright::os
