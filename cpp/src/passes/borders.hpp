#pragma once

#include <array>
#include <dbscan/options.hpp>

#include "passes/clusters.hpp"
#include "passes/fringe.hpp"
#include "search/neighbours.hpp"
#include "search/origin.hpp"

namespace dbscan::detail {

using LeafClusters = std::array<ClusterId, leaf_capacity>;

/// For the fringe of a leaf of queries, the cluster that each is a border point of under `rule`.
/// The rest, and all other slots, get `no_cluster`.
LeafClusters attach_borders(Origin& origin, const Clusters& clusters, const Fringe& fringe,
                            Border rule);

}  // namespace dbscan::detail
