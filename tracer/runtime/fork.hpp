#pragma once

namespace heapwright::tracer {

/// Holds every lock of the tracer across a fork, and gives the child a session of its own.
void handle_forks() noexcept;

}  // namespace heapwright::tracer
