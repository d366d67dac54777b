// A column of strings, borrowed through Arrow's C stream interface:
// https://arrow.apache.org/docs/format/CStreamInterface.html
#pragma once

#include <pybind11/pybind11.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

namespace isogrove::python {

// The interface fixes the layout of these three.
struct ArrowSchema {
  const char *format, *name, *metadata;
  std::int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

template <typename T>
struct Released : T {
  Released() : T{} {}
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() {
    if (this->release != nullptr) this->release(this);
  }
};

class ArrowStrings {
 public:
  explicit ArrowStrings(const pybind11::object& column) {
    const pybind11::capsule capsule = column.attr("__arrow_c_stream__")();
    auto* stream = capsule.get_pointer<ArrowArrayStream>();
    const auto check = [](int code) {
      if (code != 0) throw pybind11::value_error("the column could not be read through Arrow");
    };
    Released<ArrowSchema> schema;
    check(stream->get_schema(stream, &schema));
    const std::string format = schema.format;
    if (format != "u" && format != "U" && format != "vu") {
      throw pybind11::type_error("expected a column of strings; got Arrow format " + format);
    }
    layout_ = format[0];
    do {  // the stream ends with an array that is already released, and has no rows
      Chunk& chunk = chunks_.emplace_back();
      check(stream->get_next(stream, &chunk.array));
      if (chunk.array.release != nullptr) size_ += static_cast<std::size_t>(chunk.array.length);
      chunk.end = size_;
    } while (chunks_.back().array.release != nullptr);
    chunks_.pop_back();
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// A null is the empty string.
  [[nodiscard]] std::string_view at(std::size_t row) const {
    if (row >= size_) throw pybind11::index_error("row out of range");
    const auto chunk = std::partition_point(chunks_.begin(), chunks_.end(),
                                            [&](const Chunk& each) { return each.end <= row; });
    return cell(chunk->array, chunk->array.length - static_cast<std::int64_t>(chunk->end - row));
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    std::size_t row = 0;
    for (const Chunk& chunk : chunks_) {
      for (std::int64_t i = 0; i < chunk.array.length; ++i) visit(row++, cell(chunk.array, i));
    }
  }

 private:
  struct Chunk {
    Released<ArrowArray> array;
    std::size_t end = 0;  // the row after its last
  };

  template <typename Offset>
  static std::string_view between_offsets(const ArrowArray& array, std::int64_t i) {
    const Offset* offset = static_cast<const Offset*>(array.buffers[1]) + i;
    return {static_cast<const char*>(array.buffers[2]) + offset[0],
            static_cast<std::size_t>(offset[1] - offset[0])};
  }

  // A view is a length, then up to 12 bytes of text; or else a prefix, a buffer and an offset.
  static std::string_view viewed(const ArrowArray& array, std::int64_t i) {
    const std::int32_t* view = static_cast<const std::int32_t*>(array.buffers[1]) + 4 * i;
    const auto length = static_cast<std::size_t>(view[0]);
    if (length <= 12) return {static_cast<const char*>(array.buffers[1]) + 16 * i + 4, length};
    return {static_cast<const char*>(array.buffers[2 + view[2]]) + view[3], length};
  }

  [[nodiscard]] std::string_view cell(const ArrowArray& array, std::int64_t i) const {
    i += array.offset;
    const auto* valid = static_cast<const std::uint8_t*>(array.buffers[0]);
    if (valid != nullptr && ((valid[i / 8] >> (i % 8)) & 1) == 0) return "";
    if (layout_ == 'v') return viewed(array, i);
    return layout_ == 'u' ? between_offsets<std::int32_t>(array, i)
                          : between_offsets<std::int64_t>(array, i);
  }

  std::deque<Chunk> chunks_;
  std::size_t size_ = 0;
  char layout_ = 0;
};

}  // namespace isogrove::python
