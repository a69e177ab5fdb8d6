#pragma once

#include <dbscan/choose_eps.hpp>
#include <dbscan/cluster.hpp>
#include <dbscan/hierarchy.hpp>
#include <span>

#include "parallel/team.hpp"

namespace dbscan::detail {

/// Reads a sweep off a hierarchy that is complete up to the largest of `eps_values`.
/// `border_distances` has, for each row, the smallest eps at which it is in a cluster.
Sweep sweep_hierarchy(const Hierarchy& hierarchy, std::span<const double> border_distances,
                      std::span<const double> eps_values, Team& team);

/// Adds the counts of one clustering to a sweep.
void add_run(Sweep& sweep, Output run, std::size_t rows, std::size_t n_clusters);

}  // namespace dbscan::detail
