#include "metrics/formula.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/last_passing.hpp"
#include "base/quantile.hpp"
#include "metrics/scaling.hpp"
#include "table/read_rows.hpp"

namespace dbscan::detail {
namespace {

std::vector<double> period_of_each(std::span<const double> given, std::size_t dims, double scale) {
  const bool open = std::ranges::all_of(given, [](double length) { return std::isinf(length); });
  if (open && scale == 1) return {};
  if (given.size() == dims) return {given.begin(), given.end()};
  std::vector<double> period(dims, open ? HUGE_VAL : given[0]);
  return period;
}

}  // namespace

double wrap(double x, double period) {
  if (x >= 0 && x < period) return x;
  const double rest = std::fmod(x, period);
  if (rest >= 0) return rest;
  return rest + period < period ? rest + period : 0;
}

Formula::Formula(Norm norm, std::size_t dims, double expected_radius,
                 std::span<const double> period)
    : norm_(norm),
      dims_(dims),
      scale_(norm == Norm::l2 ? scale_for_length(expected_radius) : 1),
      period_(period_of_each(period, dims, scale_)) {}

void Formula::transform(double* rows, std::size_t count, std::size_t stride) const {
  for (std::size_t axis = 0; axis < period_.size(); ++axis) {
    const double period = period_[axis];
    if (std::isinf(period)) continue;
    for (std::size_t i = axis; i < count * stride; i += stride) rows[i] = wrap(rows[i], period);
  }
}

double Formula::difference(const double* a, const double* b, std::size_t axis) const {
  const double length = std::abs(a[axis] - b[axis]);
  return period_.empty() ? length : shorter_way(length, length, period_[axis]);
}

double Formula::reduced(const double* a, const double* b, double scale) const {
  return with_norm(norm_, [&](auto norm) {
    double total = 0;
    for (std::size_t axis = 0; axis < dims_; ++axis) {
      total = add_axis<norm()>(total, difference(a, b, axis) * scale);
    }
    return total;
  });
}

// Each pair gets a scale of its own, so that a distance far from the expected radius is right too.
double Formula::distance(const double* a, const double* b) const {
  const double length = detail::length_of(norm_, reduced(a, b, 1));
  const double scale = norm_ == Norm::l2 ? scale_for_length(length) : 1;
  return scale == 1 ? length : detail::length_of(norm_, reduced(a, b, scale)) / scale;
}

Band Formula::band(double radius) const {
  const double limit = last_passing(reduced_of(radius),
                                    [&](double reduced) { return distance_of(reduced) <= radius; });
  return {limit, limit};
}

std::unique_ptr<Formula> make_formula(const Options& options, std::size_t columns, double eps) {
  const auto plain = [&](Norm norm) {
    return std::make_unique<Formula>(norm, columns, eps, options.period);
  };
  switch (options.metric) {
    case Metric::euclidean:
      return plain(Norm::l2);
    case Metric::manhattan:
      return plain(Norm::l1);
    case Metric::chebyshev:
      return plain(Norm::linf);
    case Metric::minkowski:
      if (options.p == 1) return plain(Norm::l1);
      if (options.p == 2) return plain(Norm::l2);
      return std::isinf(options.p) ? plain(Norm::linf) : make_minkowski(options, columns, eps);
    case Metric::cosine:
      return make_cosine(columns, eps);
    case Metric::geo:
    case Metric::haversine:
      return make_sphere(options.metric, columns, eps);
    case Metric::jaccard:
    case Metric::hamming:
      refuse(
          "the jaccard and hamming metrics have no coordinates; to predict, use FeaturePredictor");
  }
  refuse("metric has the unknown value ", static_cast<int>(options.metric));
}

// At the scales where squares leave their range, distances are about as large as coordinates.
std::unique_ptr<Formula> make_formula_for_any_eps(const Options& options, const Points& points) {
  const std::size_t rows = std::min<std::size_t>(points.rows, 16);
  std::vector<double> sizes(rows * points.columns);
  for (std::size_t i = 0; i < rows; ++i) {
    const auto row = static_cast<Row>(i * points.rows / rows);
    read_rows(points, {&row, 1}, &sizes[i * points.columns], points.columns);
  }
  for (double& size : sizes) size = std::abs(size);
  return make_formula(options, points.columns,
                      options.metric == Metric::cosine ? 1 : typical_magnitude(std::move(sizes)));
}

}  // namespace dbscan::detail
