#pragma once

#include "passes/disjoint_sets.hpp"
#include "search/neighbours.hpp"

namespace dbscan::detail {

/// Joins the core points that are neighbours. `core` has a mask for each leaf, by node.
DisjointSets expand_clusters(const Neighbours& neighbours, const Buffer<Mask>& core, Team& team);

}  // namespace dbscan::detail
