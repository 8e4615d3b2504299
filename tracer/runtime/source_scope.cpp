#include "heapwright/traced/source_scope.hpp"

#include "tracer/runtime/entry.hpp"
#include "tracer/runtime/names.hpp"
#include "tracer/runtime/startup.hpp"
#include "tracer/stack/source_sites.hpp"

namespace heapwright::detail {

using namespace tracer;

std::uint32_t SourceScope::define_site(std::string_view function, std::string_view file, std::uint32_t line) noexcept {
  ensure_session();
  const Entry entry;
  return format::number(stacks::define_source_site(runtime.session->catalog, shortened_name(function), file, line));
}

// The calls within count as nested, so they take the given stack at no cost to those that unwind.
SourceScope::SourceScope(std::uint32_t site) noexcept {
  ensure_session();
  was_inside_ = std::exchange(this_thread.is_inside, true);
  if (!was_inside_ && is_in_parents_session()) leave_parents_session();
  if (!was_inside_) this_thread.nested_stack = format::StackId{site};
}

SourceScope::~SourceScope() {
  if (was_inside_) return;
  this_thread.nested_stack = {};
  this_thread.is_inside = false;
  if (this_thread.has_chores) do_chores();
}

}  // namespace heapwright::detail
