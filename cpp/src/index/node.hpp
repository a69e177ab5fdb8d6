#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace dbscan::detail {

/// A point's place in the order of the tree.
using Position = std::uint32_t;
using NodeId = std::uint32_t;

/// A set of the points in one leaf. Bit i, which we call slot i, is the point at `first + i`.
using Mask = std::uint64_t;
inline constexpr std::size_t leaf_capacity = 64;

/// No leaf is further from the root. That bounds the recursion of every pass.
inline constexpr unsigned max_tree_depth = 320;

/// The points at positions [first, first + size). The root is node 0.
struct Node {
  Position first;
  Position size;
  NodeId children;  // The left one; the right one follows it. 0 for a leaf.
  NodeId parent;
};

// These are static because the kernels of every instruction set use them.

static inline Mask bit(std::size_t slot) { return Mask{1} << slot; }

/// The first `size` slots, for a size from 1 to 64.
static inline Mask first_slots(std::size_t size) { return ~Mask{0} >> (leaf_capacity - size); }

/// std::popcount is a library call on baseline x86-64. Compilers turn this into one instruction
/// wherever there is one.
static inline unsigned count(Mask mask) {
  mask -= (mask >> 1U) & 0x5555555555555555U;
  mask = (mask & 0x3333333333333333U) + ((mask >> 2U) & 0x3333333333333333U);
  return static_cast<unsigned>(
      (((mask + (mask >> 4U)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U) >> 56U);
}

static inline unsigned lowest(Mask mask) { return static_cast<unsigned>(std::countr_zero(mask)); }

/// Removes the lowest slot from a mask that is not empty, and returns it.
static inline unsigned pop(Mask& mask) {
  const unsigned slot = lowest(mask);
  mask &= mask - 1;
  return slot;
}

template <class Work>
static void for_slots(Mask mask, const Work& work) {
  while (mask != 0) work(pop(mask));
}

/// The slots of `mask` that pass `test`.
template <class Test>
static Mask slots_where(Mask mask, const Test& test) {
  Mask passed = 0;
  for_slots(mask, [&](unsigned slot) { passed |= Mask{test(slot)} << slot; });
  return passed;
}

}  // namespace dbscan::detail
