#pragma once

#include <cstdint>
#include <dbscan/hierarchy.hpp>
#include <vector>

#include "metrics/dataset.hpp"
#include "parallel/team.hpp"

namespace dbscan::detail {

/// The hierarchy of a data set up to `highest_eps`, which may be infinity. A core distance above
/// that may be given as infinity, and a heavier edge may be left out.
///
/// If `border_distances` is given, it gets for each row the smallest eps at which that row is in a
/// cluster, as a core point or as a border point.
Hierarchy build_hierarchy(const Dataset& data, Nan nan, std::int64_t min_pts, double highest_eps,
                          std::vector<double>* border_distances, Team& team);

}  // namespace dbscan::detail
