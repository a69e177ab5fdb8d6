#pragma once

#include <dbscan/choose_eps.hpp>
#include <dbscan/cluster.hpp>
#include <dbscan/hierarchy.hpp>
#include <functional>
#include <span>

#include "parallel/team.hpp"

namespace dbscan::detail {

/// Reads a sweep off a hierarchy that is complete up to the largest of `eps_values`.
/// `border_distances` has, for each row, the smallest eps at which it is in a cluster.
Sweep sweep_hierarchy(const Hierarchy& hierarchy, std::span<const double> border_distances,
                      std::span<const double> eps_values, Team& team);

/// About how many clusterings cost as much as a spanning tree. The tree takes longer as `min_pts`
/// grows, and a clustering hardly does.
inline std::size_t most_separate_runs(std::int64_t min_pts) {
  return 18 + static_cast<std::size_t>(min_pts / 3);
}

/// Clusters some rows at one eps, and returns the number of clusters.
using ClusterAt = std::function<std::size_t(Output, double eps, const Options&)>;

/// The same counts from one clustering at each eps.
Sweep sweep_by_runs(std::size_t rows, std::span<const double> eps_values, const Options& options,
                    const ClusterAt& cluster_at);

}  // namespace dbscan::detail
