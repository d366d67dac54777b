// Little-endian fields. A Reader checks every claimed size against the bytes that are there.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "isogrove/archive.hpp"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "isogrove needs a little-endian machine"
#endif

namespace isogrove::io {

[[noreturn]] inline void damaged(const std::string& cause) {
  throw ModelFileError("the model file is damaged: " + cause);
}

class Writer {
 public:
  template <class... T>
  void fields(const T&... values) {
    (field(values), ...);
  }
  std::string bytes;

 private:
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  void field(T value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void field(std::string_view text) {
    field(std::uint64_t{text.size()});
    bytes.append(text);
  }
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class... T>
  void fields(T&... values) {
    (field(values), ...);
  }

  template <class T>
  T next() {
    T value{};
    field(value);
    return value;
  }

  /// A count of items that take at least `item_bytes` each.
  std::size_t count(std::size_t item_bytes) {
    const auto claimed = next<std::uint32_t>();
    if (claimed > rest_.size() / item_bytes) damaged("a count is larger than the data");
    return claimed;
  }

  void finish() const {
    if (!rest_.empty()) damaged("a section is longer than its contents");
  }

 private:
  std::string_view take(std::uint64_t size) {
    if (size > rest_.size()) damaged("a field runs past the end of its section");
    const std::string_view part = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return part;
  }
  template <class T>
  void field(T& value) {
    static_assert(std::is_arithmetic_v<T>);
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  }
  void field(bool& flag) { flag = next<std::uint8_t>() != 0; }
  void field(std::string& text) { text = take(next<std::uint64_t>()); }

  std::string_view rest_;
};

/// Writes or reads a count and then each item, which takes at least `item_bytes`.
template <class Stream, class Items, class Fields>
void list(Stream& stream, Items& items, std::size_t item_bytes, const Fields& fields) {
  if constexpr (std::is_same_v<Stream, Reader>) {
    items.resize(stream.count(item_bytes));
  } else {
    stream.fields(static_cast<std::uint32_t>(items.size()));
  }
  for (auto& item : items) fields(item);
}

}  // namespace isogrove::io
