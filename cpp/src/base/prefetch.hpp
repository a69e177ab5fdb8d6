#pragma once

#include <cstddef>

namespace dbscan::detail {

inline constexpr std::size_t cache_line = 64;

/// Starts to load the memory at `address`, which will soon be needed. It is static because the
/// kernels of every instruction set use it.
static inline void prefetch(const void* address) { __builtin_prefetch(address); }

}  // namespace dbscan::detail
