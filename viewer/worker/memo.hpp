#pragma once

#include <memory>
#include <tuple>

namespace heapwright::viewer {

/// The last value that was made, with the keys that it depends on.
template <class Value, class... Keys>
class Memo {
 public:
  /// If `make` throws, the old value stays.
  template <class Make>
  const std::shared_ptr<const Value>& get(Make make, const Keys&... keys) {
    if (!has(keys...)) {
      value_ = std::make_shared<const Value>(make());
      keys_ = {keys...};
    }
    return value_;
  }

  [[nodiscard]] bool has(const Keys&... keys) const { return value_ && keys_ == std::tie(keys...); }

 private:
  std::shared_ptr<const Value> value_;
  std::tuple<Keys...> keys_;
};

}  // namespace heapwright::viewer
