#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace dbscan {

/// What there is to say about each cluster. A label that no row has gets a size of 0, rows of -1
/// and NaN for its coordinates.
struct Summary {
  // These have one value a cluster.
  std::vector<std::int64_t> size;
  std::vector<std::int64_t> n_core;
  /// The sum of the rows' weights, or their number if there are no weights.
  std::vector<double> weight;
  /// The cluster's row that is nearest to its centre. Ties go to the lowest row.
  std::vector<std::int64_t> central_row;
  /// The distance from the centre to the furthest row, in the units of eps.
  std::vector<double> radius;
  /// The rows with the first and the last time, or the first and last rows if there are no times.
  std::vector<std::int64_t> first_row;
  std::vector<std::int64_t> last_row;

  // These have `columns` adjacent values a cluster.
  std::size_t columns = 0;
  /// The unweighted mean. That is the mean direction for the cosine and on the globe, and it is
  /// taken across the wall of a periodic box.
  std::vector<double> centre;
  /// The corners of the tightest box. Where it crosses the date line or a periodic wall, `low` is
  /// greater than `high`.
  std::vector<double> low;
  std::vector<double> high;
  /// The lengths of that box's sides.
  std::vector<double> extent;
};

/// Describes the clusters of `points`, given the labels, the core flags and the options of a call
/// to `cluster`. `core` may be null, which counts no core points. No bit of the result depends on
/// the number of threads.
Summary summarise(const Points& points, const std::int64_t* labels, const std::uint8_t* core,
                  const Options& options = {});

}  // namespace dbscan

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
