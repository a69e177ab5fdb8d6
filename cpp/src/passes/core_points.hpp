#pragma once

#include <cstdint>

#include "passes/fringe.hpp"
#include "search/neighbours.hpp"

namespace dbscan::detail {

/// For each leaf, by node.
struct CorePoints {
  explicit CorePoints(const Tree& tree) : core(tree.node_count()), fringe(tree.node_count()) {}

  Buffer<Mask> core;
  Buffer<Fringe> fringe;
  Buffer<std::atomic<Mask>> zones;  // What the fringes point to, if anything.
};

CorePoints find_core_points(const Neighbours& neighbours, std::int64_t min_pts, Team& team);

// Two of its ways have files of their own.

/// Each pair of leaves meets once, and counts for both. That halves the work where boxes prune
/// little.
CorePoints count_pairs(const Neighbours& neighbours, std::int64_t min_pts, Team& team);

CorePoints sum_weights(const Neighbours& neighbours, std::int64_t min_pts, Team& team);

}  // namespace dbscan::detail
