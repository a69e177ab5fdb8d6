#pragma once

#include <array>
#include <dbscan/options.hpp>

#include "passes/clusters.hpp"
#include "search/neighbours.hpp"

namespace dbscan::detail {

using LeafClusters = std::array<ClusterId, leaf_capacity>;

/// For `rows` of a leaf of queries, the cluster that each is a border point of under `rule`. The
/// rest, and all other slots, get `no_cluster`.
LeafClusters attach_borders(const Neighbours& neighbours, const Clusters& clusters, NodeId leaf,
                            Mask rows, Border rule, Team& team);

}  // namespace dbscan::detail
