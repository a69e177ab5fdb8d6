#pragma once

#include <cstdint>
#include <dbscan/cluster.hpp>

#include "metrics/dataset.hpp"

namespace dbscan::detail {

/// Labels every row of `data`, and returns the number of clusters. Of the options it reads `border`
/// and `nan`.
std::size_t run_dbscan(Output output, const Dataset& data, double radius, std::int64_t min_pts,
                       const Options& options, Team& team);

}  // namespace dbscan::detail
