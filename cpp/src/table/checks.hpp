#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <span>

#include "base/errors.hpp"

namespace dbscan::detail {

/// Whether the metric counts columns, so that even dense rows are read as `Features`.
inline bool compares_features(Metric metric) {
  return metric == Metric::jaccard || metric == Metric::hamming;
}

void check_eps(double eps);
/// Also refuses an eps that cannot be in the units of the metric.
void check_eps_for(Metric metric, double eps);
void check_min_pts(std::int64_t min_pts);
void check_rows(std::size_t rows);

/// Refuses a call whose input was found to differ between two reads.
[[noreturn]] inline void refuse_changed_input() {
  refuse("points changed during the call; pass a copy if another thread or process writes to it");
}

/// Refuses the call unless `values`, which were finite when they were first read, still are.
void check_still_finite(std::span<const double> values);

/// Refuses the options that have no meaning in the choice of eps.
void check_eps_options(const Points& points, const Options& options);

/// Checks the shape of the points, and that the options suit it and each other. It reads no rows.
void check_options(const Points& points, const Options& options);

/// What new points must have in common with the fitted ones.
class FittedShape {
 public:
  FittedShape(const Points& points, const Options& options)
      : columns_(points.columns),
        time_kind_(options.times.index()),
        has_groups_(options.groups != nullptr) {}

  /// Refuses new points whose columns, times or groups do not match.
  void check_new(const Points& points, const Options& options) const;

 private:
  std::size_t columns_;
  std::size_t time_kind_;
  bool has_groups_;
};

}  // namespace dbscan::detail
