#pragma once

#include <atomic>

#include "passes/disjoint_sets.hpp"
#include "search/neighbours.hpp"

namespace dbscan::detail {

inline constexpr Position nowhere = UINT32_MAX;

/// What is known of the core points of a node. It only ever improves, and only lets work be
/// skipped, so a stale view is harmless.
struct Bond {
  /// One of them, or `nowhere` if it has none.
  Position anchor;
  /// For a leaf, those not known to be joined to the anchor. For a fork, whether there are any.
  std::atomic<Mask> strays;
};

/// The core points, as sets of connected ones. Of a leaf, `sets` need only know the anchor and the
/// strays.
struct Expansion {
  explicit Expansion(const Tree& tree)
      : sets(tree), bonds(tree.node_count()), seeds(tree.node_count()) {}

  DisjointSets sets;
  Buffer<Bond> bonds;
  Buffer<Mask> seeds;  // For a leaf, the points that have been roots. All roots are among them.
};

/// Joins the core points that are neighbours. `core` has a mask for each leaf, by node.
Expansion expand_clusters(const Neighbours& neighbours, const Buffer<Mask>& core, Team& team);

}  // namespace dbscan::detail
