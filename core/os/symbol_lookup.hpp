#pragma once

// For a library that stands in front of dlsym, and of functions whose own library may be loaded late or never.
namespace heapwright::os {

using SymbolLookup = void*(void* handle, const char* name);

/// The dlsym that comes after the calling library's own.
SymbolLookup* next_dlsym() noexcept;

/// Whether dlsym's answer for this handle depends on who asks.
bool is_relative_handle(void* handle) noexcept;

/// A definition outside the calling library, even one that only a plugin can see; null if there is none, and then
/// dlerror() says so. The module that holds `caller` is asked before other plugins.
void* definition_elsewhere(const char* name, const void* caller) noexcept;

/// The module that holds this address is never unloaded from now on.
void keep_loaded(const void* address) noexcept;

bool is_in_calling_library(const void* address) noexcept;

}  // namespace heapwright::os
