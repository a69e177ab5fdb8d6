#pragma once

#include <dbscan/hierarchy.hpp>
#include <span>
#include <vector>

#include "parallel/team.hpp"

namespace dbscan::detail {

/// The edges in the order of their weights, and then of their rows. No weight may be negative, not
/// even -0. The given array is used as working space.
std::vector<Edge> sorted_edges(std::span<Edge> edges, Team& team);

}  // namespace dbscan::detail
