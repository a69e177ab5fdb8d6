#pragma once

#include <cstdint>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace dbscan {

/// A pair of rows, with `a < b`. Its weight is the smallest eps at which both are core and they are
/// neighbours, which is also called their mutual reachability distance.
struct Edge {
  std::uint32_t a;
  std::uint32_t b;
  double weight;
};

/// DBSCAN at every eps at once. The clusters at one eps are the rows whose core distance is at most
/// eps, joined by the edges whose weight is at most eps.
struct Hierarchy {
  /// One a row, as `k_distances` gives them.
  std::vector<double> core_distances;
  /// A minimum spanning tree, sorted by weight and then by rows. It is a forest if some rows never
  /// join. Where several trees are equally light, the choice depends on the input alone.
  std::vector<Edge> edges;
};

/// Takes the options that `k_distances` takes, and throws what `cluster` throws.
Hierarchy hierarchy(const Points& points, std::int64_t min_pts, const Options& options = {});

}  // namespace dbscan

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
