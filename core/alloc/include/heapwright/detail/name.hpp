#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "heapwright/detail/compiler.hpp"

namespace heapwright::detail {

/// A copy of a name, cut to the length that a capture holds.
class Name {
 public:
  static constexpr std::size_t kMaxBytes = 255;

  explicit Name(std::string_view text) noexcept
      : size_(static_cast<unsigned char>(text.copy(text_.data(), kMaxBytes))) {}

  [[nodiscard]] std::string_view view() const noexcept { return {text_.data(), size_}; }

 private:
  std::array<char, kMaxBytes> text_{};
  unsigned char size_;
};

template <class T>
constexpr const char* signature_with() noexcept {
  return HEAPWRIGHT_FUNCTION_SIGNATURE;
}

/// The compiler's spelling of a type, without RTTI. A known type shows where in the signature it stands.
template <class T>
constexpr std::string_view type_name() noexcept {
  constexpr std::string_view kKnown = "double";
  const std::string_view sample = signature_with<double>();
  const std::string_view signature = signature_with<T>();
  return signature.substr(sample.find(kKnown), signature.size() - (sample.size() - kKnown.size()));
}

}  // namespace heapwright::detail
