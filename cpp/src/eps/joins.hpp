#pragma once

#include "eps/levels.hpp"

namespace dbscan::detail {

/// For each level, the number of core points less the number of clusters.
std::vector<std::int64_t> count_joins(const Ruler& ruler, const Levels& levels, double start,
                                      double end, Team& team);

}  // namespace dbscan::detail
