#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/cluster.hpp>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <variant>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace dbscan {

/// A read-only view of distances in compressed sparse rows. Row i lists its neighbours at the
/// places from `starts[i]` to `starts[i + 1]`, in any order, each at most once. A stored zero is a
/// neighbour and a missing entry is not, except that a missing diagonal counts as 0.
template <class Index, class Real>
struct Graph {
  const Index* starts = nullptr;    ///< `rows + 1` values.
  const Index* columns = nullptr;   ///< `entries` values.
  const Real* distances = nullptr;  ///< `entries` values.
  std::size_t rows = 0;
  std::size_t entries = 0;
};

/// A square float32 or float64 matrix, or a graph.
using Distances = std::variant<Points, Graph<std::int32_t, float>, Graph<std::int32_t, double>,
                               Graph<std::int64_t, float>, Graph<std::int64_t, double>>;

/// Clusters points by their distances, which need not be symmetric: row i lists i's neighbours, and
/// clusters grow along those edges from each core row in turn. It throws what `cluster` throws.
///
/// `metric`, `p` and `period` are refused. Ties of `Border::nearest` go to the lowest cluster.
/// With `Nan::noise`, a row that holds a NaN or an infinity is noise. If it has no finite distance
/// to any other point, then the NaNs in its column do not count against the other rows.
Result cluster_precomputed(const Distances& distances, double eps, std::int64_t min_pts,
                           const Options& options = {});

/// The same, into the caller's buffers. Returns the number of clusters.
std::size_t cluster_precomputed_into(Output output, const Distances& distances, double eps,
                                     std::int64_t min_pts, const Options& options = {});

}  // namespace dbscan

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
