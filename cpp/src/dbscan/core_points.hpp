#pragma once

#include <cstdint>

#include "dbscan/border_candidates.hpp"
#include "search/neighbours.hpp"

namespace dbscan::detail {

/// Both arrays have an entry for each leaf, by node.
struct CorePoints {
  explicit CorePoints(const Tree& tree)
      : core(tree.node_count()), border_candidates(tree.node_count()) {}

  Buffer<Mask> core;
  Buffer<BorderCandidates> border_candidates;
  Buffer<std::atomic<Mask>> bins;  // What the candidates' `bins` point into, if anything.
};

/// Finds the points that have at least `min_pts` neighbours, or neighbours of at least that weight.
CorePoints find_core_points(const Neighbours& neighbours, std::int64_t min_pts, Team& team);

// It usually counts outward from each leaf. These are its two other methods.

/// Compares each pair of leaves once, and counts for both. That halves the work where boxes prune
/// little.
CorePoints count_pairs(const Neighbours& neighbours, std::int64_t min_pts, Team& team);

/// Sums the neighbours' weights in place of counting them.
CorePoints sum_weights(const Neighbours& neighbours, std::int64_t min_pts, Team& team);

}  // namespace dbscan::detail
