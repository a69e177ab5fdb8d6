#pragma once

#include <cstddef>
#include <dbscan/cluster.hpp>

#include "parallel/team.hpp"

namespace dbscan::detail {

/// Turns every cluster of fewer than `min_size` rows into noise, and renumbers the rest in order.
/// Returns how many are left.
std::size_t drop_small_clusters(Output output, std::size_t rows, std::size_t n_clusters,
                                std::size_t min_size, Team& team);

}  // namespace dbscan::detail
