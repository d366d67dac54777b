// Working memory that is on the stack for one row, and on the heap for more.
#pragma once

#include <cstddef>

#include "isogrove/dense.hpp"

namespace isogrove::automatic {

inline constexpr std::size_t kStackColumns = 512;

/// Its numbers are not initialised.
template <class T, std::size_t Small = kStackColumns>
class Buffer {
 public:
  explicit Buffer(std::size_t size)
      : data_(size > Small ? dense::LineAllocator<T>().allocate(size) : small_) {}
  ~Buffer() {
    if (data_ != small_) dense::LineAllocator<T>().deallocate(data_, 0);
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  [[nodiscard]] T* data() const { return data_; }
  T& operator[](std::size_t index) const { return data_[index]; }

 private:
  alignas(64) T small_[Small];
  T* data_;
};

}  // namespace isogrove::automatic
