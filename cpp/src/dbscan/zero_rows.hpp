#pragma once

#include <cstdint>
#include <vector>

#include "metrics/dataset.hpp"

namespace dbscan::detail {

/// Takes the zero rows out of `rows` if the formula puts them beyond `radius` of every other row,
/// as the cosine does. They share their coordinates, so no search could tell that they are apart.
/// Returns those whose own weight makes them core: each is a cluster by itself.
std::vector<Row> remove_isolated_zero_rows(const Dataset& data, RowList& rows, double radius,
                                           std::int64_t min_pts, Team& team);

}  // namespace dbscan::detail
