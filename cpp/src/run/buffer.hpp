#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

namespace dbscan::detail {

/// Asks the system to back a large block with huge pages. Page faults and TLB misses would
/// otherwise be a third of the time in two dimensions.
void prefer_huge_pages(void* block, std::size_t bytes);

/// Starts to load the memory at `address`, which will soon be needed.
inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

/// An array that starts uninitialised, so that the threads that fill it also fault it in.
template <class T>
class Buffer {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) : values_(static_cast<T*>(::operator new(size * sizeof(T)))) {
    prefer_huge_pages(values_.get(), size * sizeof(T));
  }

  [[nodiscard]] T* data() { return values_.get(); }
  [[nodiscard]] const T* data() const { return values_.get(); }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }

 private:
  struct Release {
    void operator()(T* values) const { ::operator delete(values); }
  };

  std::unique_ptr<T, Release> values_;
};

/// Uninitialised working space, on the stack if it is small.
template <class T, std::size_t OnStack>
class Scratch {
 public:
  explicit Scratch(std::size_t size) : heap_(size > OnStack ? Buffer<T>(size) : Buffer<T>()) {}

  [[nodiscard]] T* data() { return heap_.data() != nullptr ? heap_.data() : stack_; }

 private:
  Buffer<T> heap_;
  T stack_[OnStack];
};

}  // namespace dbscan::detail
