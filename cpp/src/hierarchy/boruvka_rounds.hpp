#pragma once

#include "hierarchy/boruvka.hpp"
#include "search/core_distances.hpp"

namespace dbscan::detail {

/// The minimum spanning forest of mutual reachability among the points of a search, with no edge
/// above the key `highest`. `core` and `inner` are what `core_distance_keys` gave for that key.
Forest spanning_forest(const NearestSearch& search, const double* core, InnerNeighbours inner,
                       double highest, Team& team);

}  // namespace dbscan::detail
