#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/choose_eps.hpp>
#include <dbscan/cluster.hpp>
#include <dbscan/hierarchy.hpp>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <stdexcept>
#include <variant>
#include <vector>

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

/// A float32 or float64 matrix, or a graph. Infinity marks a pair that are not neighbours. A value
/// that rounding has left just below zero, by at most 1e-5 * max(1, eps), counts as 0.
using Distances = std::variant<Points, Graph<std::int32_t, float>, Graph<std::int32_t, double>,
                               Graph<std::int64_t, float>, Graph<std::int64_t, double>>;

/// Thrown for values that cannot be distances.
class BadDistances : public std::invalid_argument {
 public:
  enum class Fault : std::uint8_t {
    not_a_number,
    negative,
    similarities,  ///< Each diagonal entry is the largest of its row.
    one_triangle,  ///< There are distances on only one side of the diagonal.
  };

  explicit BadDistances(Fault kind, std::size_t at_row = 0, std::size_t at_column = 0);

  Fault fault;
  std::size_t row;     ///< Of the first NaN or negative value.
  std::size_t column;  ///< Of the same.
};

/// Clusters points by their square table of distances, which need not be symmetric: row i lists i's
/// neighbours, and clusters grow along those edges from each core row in turn. It throws what
/// `cluster` throws.
///
/// `metric`, `p` and `period` are refused. Ties of `Border::nearest` go to the lowest cluster.
/// With `Nan::noise`, a row that holds a NaN is noise. If it has no finite distance
/// to any other point, then the NaNs in its column do not count against the other rows.
Result cluster_precomputed(const Distances& distances, double eps, std::int64_t min_pts,
                           const Options& options = {});

/// The same, into the caller's buffers. Returns the number of clusters.
std::size_t cluster_precomputed_into(Output output, const Distances& distances, double eps,
                                     std::int64_t min_pts, const Options& options = {});

/// `k_distances` for precomputed distances: each row's own entries decide.
std::vector<double> k_distances_precomputed(const Distances& distances, std::int64_t min_pts,
                                            const Options& options = {});

/// `sweep` for precomputed distances. It clusters them once for each eps.
Sweep sweep_precomputed(const Distances& distances, const std::vector<double>& eps_values,
                        std::int64_t min_pts, const Options& options = {});

/// `hierarchy` for precomputed distances. Where the two entries of a pair differ, or a graph stores
/// only one, its edge takes the smaller. So a graph of each point's nearest neighbours will do.
Hierarchy hierarchy_precomputed(const Distances& distances, std::int64_t min_pts,
                                const Options& options = {});

/// A clustering of precomputed distances, with what predicting needs. It keeps no distances.
struct PrecomputedModel {
  double eps = 0;
  Result result;
  /// Each core row's cluster before `min_cluster_size` dropped any, and `noise` for other rows. A
  /// dropped cluster still takes the new points that it would have taken as its borders.
  std::vector<std::int64_t> core_clusters;
  /// Flags the rows that had NaN for every other point. NaNs in their columns are ignored.
  std::vector<std::uint8_t> missing;
};

/// The same as `cluster_precomputed`, for `predict_precomputed` to follow.
PrecomputedModel fit_precomputed(const Distances& distances, double eps, std::int64_t min_pts,
                                 const Options& options = {});

/// For each new point, the cluster that it would be a border point of, or `noise`. With
/// `Border::noise`, only a point that coincides with a core point gets a cluster.
///
/// `fitted` are the options of the fit, whose times and groups must still be there. `distances` has
/// a row for each new point and a column for each fitted one. A graph has no diagonal here, so a
/// missing entry is never a neighbour. From `options` it reads `threads`, `progress`, and the
/// values of `times` and `groups`, which are required if they were fitted.
std::vector<std::int64_t> predict_precomputed(const PrecomputedModel& model, const Options& fitted,
                                              const Distances& distances,
                                              const Options& options = {});

}  // namespace dbscan

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
