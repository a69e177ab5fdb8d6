#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/assert.hpp"

namespace dbscan::detail {

/// A set of the points in one leaf. The i-th point of a leaf is in *slot* i, and has bit i.
using Mask = std::uint64_t;
inline constexpr std::size_t leaf_capacity = 64;
inline constexpr Mask all_slots = ~Mask{0};

// These functions are static so that the kernels of each instruction set keep their own copies. The
// linker would be free to share an inline function between them.

static inline Mask bit(std::size_t slot) {
  DBSCAN_ASSERT(slot < leaf_capacity);
  return Mask{1} << slot;
}

/// The first `size` slots.
static inline Mask first_slots(std::size_t size) {
  DBSCAN_ASSERT(size >= 1 && size <= leaf_capacity);
  return all_slots >> (leaf_capacity - size);
}

/// The number of slots in a mask. On baseline x86-64 std::popcount is a library call, whereas
/// compilers turn this form into one instruction wherever there is one.
static inline unsigned count(Mask mask) {
  mask -= (mask >> 1U) & 0x5555555555555555U;
  mask = (mask & 0x3333333333333333U) + ((mask >> 2U) & 0x3333333333333333U);
  return static_cast<unsigned>(
      (((mask + (mask >> 4U)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U) >> 56U);
}

static inline unsigned lowest(Mask mask) {
  DBSCAN_ASSERT(mask != 0);
  return static_cast<unsigned>(std::countr_zero(mask));
}

/// Removes the lowest slot from a mask, and returns it.
static inline unsigned pop_lowest(Mask& mask) {
  const unsigned slot = lowest(mask);
  mask &= mask - 1;
  return slot;
}

/// Calls `work(slot)` for each slot of `mask`, from the lowest up.
template <class Work>
static void for_slots(Mask mask, const Work& work) {
  while (mask != 0) work(pop_lowest(mask));
}

/// The slots of `mask` that pass `test`.
template <class Test>
static Mask slots_where(Mask mask, const Test& test) {
  Mask passed = 0;
  for_slots(mask, [&](unsigned slot) { passed |= Mask{test(slot)} << slot; });
  return passed;
}

}  // namespace dbscan::detail
