#include "table/checks.hpp"

#include <cmath>

#include "table/read_rows.hpp"

namespace dbscan::detail {
namespace {

// Far more than any row that fits in memory beside another, and few enough that no size overflows.
constexpr std::size_t max_columns = 1'000'000'000;

void check_period(const Points& points, const Options& options) {
  if (options.period.empty()) return;
  if (options.metric == Metric::cosine || options.metric == Metric::geo ||
      options.metric == Metric::haversine) {
    refuse("period has no meaning with the cosine, geo and haversine metrics; leave it out");
  }
  if (options.period.size() != 1 && options.period.size() != points.columns) {
    refuse("period has ", options.period.size(), " lengths, but points has ", points.columns,
           " columns; give one length, or one for each column");
  }
  for (const double length : options.period) {
    if (!(length > 0)) refuse("period must be positive, not ", length);
  }
}

void check_times(const Points& points, const Times& times) {
  const auto* real = std::get_if<RealTimes>(&times);
  const auto* whole = std::get_if<IntegerTimes>(&times);
  if (real != nullptr && !(real->eps >= 0 && std::isfinite(real->eps))) {
    refuse("time_eps must be finite and not negative, not ", real->eps);
  }
  if (points.rows > 0 && ((real != nullptr && real->values == nullptr) ||
                          (whole != nullptr && whole->values == nullptr))) {
    refuse("times is null, but points has ", points.rows, " rows");
  }
}

}  // namespace

void check_eps(double eps) {
  if (!(eps > 0 && std::isfinite(eps))) refuse("eps must be positive and finite, not ", eps);
}

void check_eps_for(Metric metric, double eps) {
  check_eps(eps);
  if (compares_features(metric) && eps >= 1) {
    refuse("eps is ", eps,
           ", but the jaccard and hamming metrics are shares below 1; for 6 bits of 64, pass 6.0 / "
           "64");
  }
}

void check_min_pts(std::int64_t min_pts) {
  if (min_pts < 1) refuse("min_pts must be at least 1, not ", min_pts);
}

void check_still_finite(std::span<const double> values) {
  if (!all_usable(Points(values.data(), values.size(), 1), 0, values.size())) {
    refuse_changed_input();
  }
}

void check_rows(std::size_t rows) {
  if (rows > max_rows) {
    refuse("points has ", rows, " rows, but one call takes at most ", max_rows,
           "; Dask can split larger data");
  }
}

void check_eps_options(const Points& points, const Options& options) {
  check_options(points, options);
  if (options.border != Border::first || options.min_cluster_size > 1) {
    refuse("k_distances, sweep and hierarchy take neither border nor min_cluster_size");
  }
  for (std::size_t row = 0; options.weights != nullptr && row < points.rows; ++row) {
    if (options.weights[row] < 0 && std::isfinite(options.weights[row])) {
      refuse("weights has the negative value ", options.weights[row], " in row ", row,
             ", so a larger eps could stop a point being core; use cluster for each eps");
    }
  }
}

void check_options(const Points& points, const Options& options) {
  check_rows(points.rows);
  if (points.rows > 0 && points.data == nullptr) {
    refuse("points is null, but has ", points.rows, " rows");
  }
  if ((points.rows > 0 && points.columns == 0) || points.columns > max_columns) {
    refuse("points must have from 1 to ", max_columns, " columns, not ", points.columns);
  }
  const bool has_height = options.metric == Metric::geo && points.columns == 3;
  if ((options.metric == Metric::geo || options.metric == Metric::haversine) &&
      points.columns != 2 && !has_height && points.rows > 0) {
    refuse("the geo and haversine metrics need 2 columns, latitude and longitude, not ",
           points.columns, "; geo also takes a third, of height");
  }
  if (options.metric == Metric::minkowski && !(options.p >= 1)) {
    refuse("p must be at least 1, not ", options.p);
  }
  check_period(points, options);
  check_times(points, options.times);
}

void FittedShape::check_new(const Points& points, const Options& options) const {
  Options read;
  read.times = options.times;
  check_options(points, read);
  if (points.rows == 0) return;
  if (points.columns != columns_) {
    refuse("points has ", points.columns, " columns, but the fitted points had ", columns_);
  }
  if (options.times.index() != time_kind_) {
    refuse("times must be given if they were fitted, and only then, and be of the same kind");
  }
  if ((options.groups != nullptr) != has_groups_) {
    refuse("groups must be given if they were fitted, and only then");
  }
}

}  // namespace dbscan::detail
