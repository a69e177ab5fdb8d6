#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

namespace dbscan::detail {

inline constexpr std::size_t huge_page = std::size_t{2} << 20U;

/// Uninitialised memory. A large block is backed by huge pages where the system has them: page
/// faults and TLB misses would otherwise be a third of the time in two dimensions.
class Block {
 public:
  Block() = default;
  explicit Block(std::size_t bytes);

  [[nodiscard]] void* start() const { return memory_.get(); }

 private:
  struct Release {
    void operator()(void* /*start*/) const { ::operator delete(allocation); }
    void* allocation;
  };

  std::unique_ptr<void, Release> memory_;
};

/// An array that starts uninitialised, so that the threads that fill it also fault it in.
template <class T>
class Buffer {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) : block_(size * sizeof(T)) {}

  [[nodiscard]] T* data() { return static_cast<T*>(block_.start()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(block_.start()); }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }

 private:
  Block block_;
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
