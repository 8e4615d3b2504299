#include "heapwright/traced/session.hpp"
#include "tracer/guard/leaks.hpp"
#include "tracer/guard/registry.hpp"
#include "tracer/guard/sweep.hpp"
#include "tracer/runtime/names.hpp"
#include "tracer/runtime/service.hpp"
#include "tracer/runtime/startup.hpp"
#include "tracer/runtime/timeline.hpp"
#include "tracer/stream/complain.hpp"

namespace heapwright {
inline namespace traced {
namespace {

using namespace tracer;

bool change_mode(Mode wanted) noexcept {
  const auto mode = wanted == Mode::check ? format::Mode::check : format::Mode::profile;
  if (mode == runtime.settings.mode || is_set("HEAPWRIGHT_MODE")) return true;
  if (registry::cell_count() != 0) {
    complain("configure() cannot change the mode once a heap or pool exists; set HEAPWRIGHT_MODE instead");
    return false;
  }
  runtime.settings.mode = mode;
  define_process();
  return true;
}

void set_tag(std::uint32_t name) noexcept {
  this_thread.label =
      ring::Label::of(this_thread.label.thread(), format::NameId{name > ring::Label::kMaxId ? 0 : name});
}

}  // namespace

bool configure(const Config& config) noexcept {
  ensure_session();
  const Entry entry;
  runtime.settings.apply(config);
  bool has_succeeded = !config.mode || change_mode(*config.mode);
  // A launcher has settled where the stream goes.
  if (runtime.role != Role::standalone) return has_succeeded;
  if (config.listen || config.flight_recorder_mib) has_succeeded &= service::apply_settings();
  if (config.capture_path && !is_set("HEAPWRIGHT_CAPTURE"))
    has_succeeded &= service::write_capture_to(*config.capture_path);
  return has_succeeded;
}

void frame() noexcept {
  ensure_session();
  const Entry entry;
  if (const std::size_t blocks = runtime.settings.sweep_blocks;
      blocks != 0 && runtime.settings.mode == format::Mode::check) {
    sweep_slice({entry.stack(HEAPWRIGHT_CALL_SITE()), format::Trigger::frame_sweep}, blocks);
  }
  timeline::end_frame();
}

void mark(std::string_view name) noexcept {
  ensure_session();
  const Entry entry;
  timeline::mark(intern_name(name));
}

bool sweep() noexcept {
  ensure_session();
  const Entry entry;
  return sweep_all({entry.stack(HEAPWRIGHT_CALL_SITE()), format::Trigger::sweep}).is_intact;
}

Tag::Tag(std::string_view name) noexcept : outer_(format::number(this_thread.label.tag())) {
  ensure_session();
  const Entry entry;
  set_tag(format::number(intern_name(name)));
}

Tag::~Tag() { set_tag(outer_); }

NoAllocationScope::NoAllocationScope() noexcept { ++this_thread.no_allocation_scopes; }

// A fiber may end the scope on another thread than it began on.
NoAllocationScope::~NoAllocationScope() { this_thread.no_allocation_scopes -= this_thread.no_allocation_scopes != 0; }

LeakScope::LeakScope(std::string_view name, ScopeThreads threads) noexcept {
  ensure_session();
  const Entry entry;
  ++runtime.open_leak_scopes;
  name_ = format::number(intern_name(name));
  thread_ = threads == ScopeThreads::all ? 0 : format::number(this_thread.label.thread());
  first_epoch_ = timeline::begin_epoch();
}

LeakScope::~LeakScope() { close(); }

LeakTotals LeakScope::outstanding() const noexcept {
  const Entry entry;
  return is_open_ ? leaks::measure({format::NameId{name_}, first_epoch_, format::ThreadId{thread_}}) : LeakTotals{};
}

LeakTotals LeakScope::close() noexcept {
  if (!std::exchange(is_open_, false)) return {};
  const Entry entry;
  --runtime.open_leak_scopes;
  return leaks::report({format::NameId{name_}, first_epoch_, format::ThreadId{thread_}});
}

}  // namespace traced
}  // namespace heapwright
