#pragma once

#include <array>
#include <cstdint>

#include "tracer/stack/depot.hpp"
#include "tracer/stack/modules.hpp"
#include "tracer/stack/readable_pages.hpp"
#include "tracer/stack/rule_table.hpp"

namespace heapwright::tracer::stacks {

/// What all threads share.
struct Tables {
  RuleTable rules;
  Depot depot;
};

/// A frame's registers at the moment that its callee returns.
struct Registers {
  std::uintptr_t ip;
  std::uintptr_t sp;
  std::uintptr_t fp;
};

/// The fast unwinder. It remembers the last stack, and every word that unwinding it depended on:
///
///     last stack   main > frame > physics > solve > add_contact
///     this stack   main > frame > physics > sweep
///                  `-- words re-read ----'  `-- unwound by rule
///
/// A capture unwinds until it meets a remembered frame with the same registers, and then re-reads those words. If all
/// are unchanged, unwinding would find the same callers, so their hash is reused. The words are read in the order that
/// unwinding would read them and no further than the first difference, so a stale memo is neither wrong nor unsafe.
///
/// One thread uses it at a time. Zeroed memory is a walker that remembers nothing.
class Walker {
 public:
  /// None if a frame needs libunwind.
  [[gnu::always_inline]] format::StackId walk(Registers registers, Tables& tables, ReadablePages& pages,
                                              CallList& scratch) noexcept {
    std::size_t shared = depth_;
    std::size_t fresh = 0;
    std::uint32_t confirmed = kNoPlugin;
    for (;; ++fresh) {
      Step& step = steps_[fresh];
      step.registers = registers;
      while (shared != 0 && levels_[shared].registers.sp < registers.sp) --shared;
      if (const Level& level = levels_[shared]; level.is_at(registers) && fresh + shared <= kMaxDepth) {
        const std::size_t unproven = recheck(level.check_count, confirmed);
        if (unproven == 0) break;
        while (levels_[shared].check_count >= unproven) --shared;
      }

      step.rule = current_rule(registers.ip, tables.rules, confirmed);
      if (step.rule.kind == Kind::unusual) return {};
      if (step.rule.kind == Kind::not_code) {
        shared = 0;
        break;
      }
      if (fresh == kMaxDepth) return intern_truncated(tables.depot, scratch);
      step.has_caller = unwind(registers, step.rule, pages);
      if (!step.has_caller) {
        shared = 0;
        ++fresh;
        break;
      }
    }

    depth_ = shared;
    while (fresh-- > 0) remember(steps_[fresh], steps_[fresh + 1].registers);
    Level& innermost = levels_[depth_];
    if (innermost.id == format::StackId{}) innermost.id = tables.depot.find(innermost.hash);
    if (innermost.id == format::StackId{}) innermost.id = intern_remembered(tables.depot, scratch);
    return innermost.id;
  }

  /// For a walker that was abandoned halfway through a capture.
  void forget() noexcept { depth_ = 0; }

 private:
  using Kind = UnwindRule::Kind;
  static constexpr std::size_t kMaxDepth = format::kMaxStackDepth;
  static constexpr std::uintptr_t kWordBytes = sizeof(std::uintptr_t);
  static constexpr std::uint32_t kNoPlugin = UINT32_MAX;

  struct Step {
    Registers registers;
    UnwindRule rule;
    bool has_caller;
  };

  /// A remembered frame, and with it the stack from there outwards.
  struct Level {
    Registers registers;
    StackHash hash;
    /// None until a capture starts at this frame.
    format::StackId id;
    /// The callers of this frame follow from its registers and the first so many checks.
    std::uint16_t check_count;
    std::uint16_t module;
    /// Otherwise the frame pointer's register holds some variable, and may change.
    bool depends_on_fp;

    [[nodiscard]] bool is_at(const Registers& other) const noexcept {
      return registers.ip == other.ip && registers.sp == other.sp && (!depends_on_fp || registers.fp == other.fp);
    }
  };

  /// A word of the stack and its value. With no address: a Frame whose offset is an address in that plugin.
  struct Check {
    std::uintptr_t address;
    std::uintptr_t value;
  };
  static constexpr std::size_t kMaxChecksPerFrame = 4;

  /// `confirmed` spares a run of frames in one plugin from asking the loader again.
  static bool is_plugin_at(std::uint32_t module, std::uintptr_t return_address, std::uint32_t& confirmed) noexcept {
    if (module == confirmed) return true;
    if (!is_module_at(format::ModuleId{module}, return_address - 1)) return false;
    if (module != 0) confirmed = module;
    return true;
  }

  static UnwindRule current_rule(std::uintptr_t ip, RuleTable& rules, std::uint32_t& confirmed) noexcept {
    if (ip == 0) return {.kind = Kind::not_code};
    const UnwindRule rule = rules.find(ip);
    if (rule.kind != Kind::unknown && (!rule.is_in_plugin || is_plugin_at(rule.module, ip, confirmed))) return rule;
    return rules.learn(ip);
  }

  /// Where the caller's frame pointer is saved, or 0.
  static std::uintptr_t saved_fp_address(const Registers& frame, UnwindRule rule, std::uintptr_t top) noexcept {
    if (rule.kind == Kind::realigned) return frame.fp;
    return rule.saved_fp_words == 0 ? 0 : top - rule.saved_fp_words * kWordBytes;
  }

  static bool unwind(Registers& frame, UnwindRule rule, ReadablePages& pages) noexcept {
    if (rule.kind == Kind::outermost) return false;
    std::uintptr_t top = (rule.kind == Kind::fixed_size ? frame.sp : frame.fp) + rule.top_offset;
    if (rule.kind == Kind::realigned) {
      if (!pages.holds_word(top)) return false;
      top = word_at(top);
    }
    const std::uintptr_t saved_fp = saved_fp_address(frame, rule, top);
    if (!pages.holds_word(top - kWordBytes) || (saved_fp != 0 && !pages.holds_word(saved_fp))) return false;
    frame = {word_at(top - kWordBytes), top, saved_fp != 0 ? word_at(saved_fp) : frame.fp};
    return true;
  }

  /// Runs the first `count` checks, from the innermost. Gives 0 if all hold, or else the count up to one that fails.
  std::size_t recheck(std::size_t count, std::uint32_t& confirmed) const noexcept {
    for (; count != 0; --count) {
      const Check& check = checks_[count - 1];
      if (check.address != 0) [[likely]] {
        if (word_at(check.address) != check.value) break;
      } else if (const format::Frame call{check.value};
                 !is_plugin_at(format::number(call.module()), call.offset(), confirmed)) {
        break;
      }
    }
    return count;
  }

  /// Adds a callee to the remembered stack. Its checks go in the reverse of the order in which they must run.
  void remember(const Step& step, const Registers& caller) noexcept {
    const Level& outer = levels_[depth_];
    const auto& [frame, rule, has_caller] = step;
    const Call call{frame.ip, format::ModuleId{rule.module}};
    std::size_t count = outer.check_count;
    bool depends_on_fp = rule.kind == Kind::frame_pointer || rule.kind == Kind::realigned;
    if (has_caller) {
      if (outer.depends_on_fp) {
        const std::uintptr_t saved_fp = saved_fp_address(frame, rule, caller.sp);
        if (saved_fp != 0) checks_[count++] = {saved_fp, caller.fp};
        depends_on_fp = depends_on_fp || saved_fp == 0;
      }
      checks_[count++] = {caller.sp - kWordBytes, caller.ip};
      if (rule.kind == Kind::realigned) checks_[count++] = {frame.fp + rule.top_offset, caller.sp};
    }
    if (rule.is_in_plugin) checks_[count++] = {0, format::Frame::of(call.module, frame.ip).packed};
    const StackHash hash = (depth_ == 0 ? StackHash::of_no_frames(false) : outer.hash).with_callee(call);
    levels_[++depth_] = {frame, hash, {}, static_cast<std::uint16_t>(count), rule.module, depends_on_fp};
  }

  format::StackId intern_remembered(Depot& depot, CallList& scratch) const noexcept;
  format::StackId intern_truncated(Depot& depot, CallList& scratch) const noexcept;

  std::size_t depth_;
  /// Outermost first, from 1. The level at 0 stays zeroed: it stands for no frames, and no registers match it.
  std::array<Level, kMaxDepth + 1> levels_;
  std::array<Check, kMaxDepth * kMaxChecksPerFrame> checks_;
  /// The frames that the running capture has unwound, innermost first.
  std::array<Step, kMaxDepth + 1> steps_;
};

}  // namespace heapwright::tracer::stacks
