#include "os/rebinding.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <array>
#include <cstring>

#include "os/address_space.hpp"
#include "os/dynamic_section.hpp"
#include "os/loaded_objects.hpp"
#include "os/saved_errno.hpp"
#include "os/symbol_lookup.hpp"

namespace heapwright::os {
namespace {

/// Runs `write` while the mapping that holds the address is writable.
template <class Write>
void write_to_mapping_of(const void* address, Write write) noexcept {
  MappingReader reader;
  while (const std::optional<Mapping> mapping = reader.next()) {
    if (!mapping->range.contains(reinterpret_cast<std::uintptr_t>(address))) continue;
    if (mapping->is_writable) return write();
    auto* const start = reinterpret_cast<void*>(mapping->range.begin);
    const std::size_t bytes = mapping->range.end - mapping->range.begin;
    const int access = PROT_READ | (mapping->is_executable ? PROT_EXEC : 0);
    if (mprotect(start, bytes, access | PROT_WRITE) != 0) return;
    write();
    mprotect(start, bytes, access);
    return;
  }
}

template <class Visit>
void for_each_permanent_module(Visit visit) noexcept {
  std::array<std::uintptr_t, 1024> biases{};
  std::size_t left = list_permanent_objects(biases);
  for (const link_map* module = _r_debug.r_map; left != 0; module = module->l_next, --left) visit(*module);
}

bool is_runtime_library(const link_map& module) noexcept {
  const std::string_view name = basename(module.l_name);
  return name.starts_with("libc.so") || name.starts_with("libstdc++.so") || name.starts_with("libc++");
}

void clear_weak_references_in(const link_map& module, NameTest* is_stand_in) noexcept {
  const DynamicSection dynamic(module);
  for (const ElfW(Rela) & relocation : dynamic.data_relocations()) {
    const ElfW(Sym)& symbol = dynamic.symbol(ELF64_R_SYM(relocation.r_info));
    if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF) continue;
    const char* name = dynamic.text(symbol.st_name);
    auto** reference = reinterpret_cast<void**>(module.l_addr + relocation.r_offset);
    if (!is_stand_in(name) || !is_in_calling_library(*reference) || definition_for(name, reference) != nullptr)
      continue;
    dlerror();
    write_to_mapping_of(reference, [reference] { *reference = nullptr; });
  }
}

}  // namespace

void redirect_runtime_symbols(std::span<const char* const> names) noexcept {
  const SavedErrno saved;
  dl_find_object own;
  if (_dl_find_object(reinterpret_cast<void*>(&is_runtime_library), &own) != 0) return;
  const DynamicSection ours(*own.dlfo_link_map);
  for_each_permanent_module([&](const link_map& module) {
    if (!is_runtime_library(module)) return;
    const DynamicSection theirs(module);
    write_to_mapping_of(&theirs.symbol(0), [&] {
      for (const char* name : names) {
        const ElfW(Sym)* wanted = ours.definition_of(name);
        auto* replaced = const_cast<ElfW(Sym)*>(theirs.definition_of(name));
        if (wanted == nullptr || replaced == nullptr || ELF64_ST_TYPE(replaced->st_info) != STT_FUNC) continue;
        replaced->st_value = own.dlfo_link_map->l_addr + wanted->st_value - module.l_addr;
      }
    });
  });
}

void clear_weak_references(NameTest* is_stand_in) noexcept {
  const SavedErrno saved;
  for_each_permanent_module([=](const link_map& module) { clear_weak_references_in(module, is_stand_in); });
}

void clear_weak_references(NameTest* is_stand_in, void* handle) noexcept {
  if (handle == RTLD_DEFAULT || handle == RTLD_NEXT) return;
  const SavedErrno saved;
  const link_map* module = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &module) == 0) clear_weak_references_in(*module, is_stand_in);
}

}  // namespace heapwright::os
