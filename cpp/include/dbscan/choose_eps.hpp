#pragma once

#include <cstdint>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace dbscan {

// Both functions refuse `border`, `min_cluster_size` and negative `weights`. They take all the
// other options.

/// For each row, the smallest eps at which it is core: 0 among repeats, infinity if never.
std::vector<double> k_distances(const Points& points, std::int64_t min_pts,
                                const Options& options = {});

/// What `cluster` would find at each eps, in the order given.
struct Sweep {
  std::vector<std::int64_t> n_clusters;
  std::vector<std::int64_t> n_core;
  std::vector<std::int64_t> n_noise;
  /// The most core points in one cluster.
  std::vector<std::int64_t> n_largest;
};

Sweep sweep(const Points& points, const std::vector<double>& eps_values, std::int64_t min_pts,
            const Options& options = {});

}  // namespace dbscan

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
