#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "reference.hpp"

namespace reference {
namespace {

using dbscan::Metric;
using Vector = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double earth_radius = 6'371'008.8;

double power(const dbscan::Options& settings) {
  switch (settings.metric) {
    case Metric::manhattan:
      return 1;
    case Metric::chebyshev:
      return infinity;
    case Metric::minkowski:
      return settings.p;
    default:
      return 2;
  }
}

double period(const Problem& problem, std::size_t axis) {
  const Vector& lengths = problem.settings.period;
  if (lengths.empty()) return infinity;
  return lengths[axis % lengths.size()];
}

double wrap(double x, double length) {
  const double rest = std::fmod(x, length);
  if (length == infinity || rest >= 0) return rest;
  return rest + length < length ? rest + length : 0;
}

/// Scales by a power of two, which changes no rounding, so that the largest size is about 1.
int rescale(Vector& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  const int exponent = largest > 0 && largest < infinity ? std::ilogb(largest) : 0;
  if (std::abs(exponent) < 10) return 0;
  for (double& value : values) value = std::ldexp(value, -exponent);
  return exponent;
}

double sum_of_powers(const Vector& values, double p) {
  double sum = 0;
  for (const double x : values) {
    if (p == infinity) {
      sum = std::max(sum, x);
    } else {
      sum += p == 2 ? x * x : std::pow(x, p);
    }
  }
  return sum;
}

/// Where the metric puts a row: wrapped, or on the unit sphere. Empty if the row is ignored.
Vector position(const Problem& problem, std::size_t row) {
  Vector x(problem.row(row).begin(), problem.row(row).end());
  if (!std::all_of(x.begin(), x.end(), [](double value) { return std::isfinite(value); }) ||
      (!problem.weights.empty() && !std::isfinite(problem.weights[row])) ||
      (!problem.real_times.empty() && !std::isfinite(problem.real_times[row]))) {
    return {};
  }
  const Metric metric = problem.settings.metric;
  if (metric == Metric::geo || metric == Metric::haversine) {
    const double half_turn = metric == Metric::geo ? 180 : std::numbers::pi;
    const double latitude = x[0] * (std::numbers::pi / half_turn);
    const double longitude =
        (x[1] == -half_turn ? half_turn : x[1]) * (std::numbers::pi / half_turn);
    const double ring = std::abs(x[0]) == half_turn / 2 ? 0 : std::cos(latitude);
    return {ring * std::cos(longitude), ring * std::sin(longitude), std::sin(latitude),
            x.size() == 3 ? x[2] / earth_radius : 0};
  }
  if (metric == Metric::cosine) {
    rescale(x);
    const double length = std::sqrt(sum_of_powers(x, 2));
    for (double& value : x) value = length > 0 ? value / length : 0;
  }
  for (std::size_t axis = 0; axis < x.size(); ++axis)
    x[axis] = wrap(x[axis], period(problem, axis));
  return x;
}

/// The columns that differ, as a share of all, or under Jaccard of those that are set in either.
double share_differing(Metric metric, const Vector& a, const Vector& b) {
  double differing = 0;
  double counted = 0;
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    differing += a[axis] != b[axis] ? 1 : 0;
    counted += metric == Metric::hamming || a[axis] != 0 || b[axis] != 0 ? 1 : 0;
  }
  return differing > 0 ? differing / counted : 0;
}

double distance(const Problem& problem, const Vector& a, const Vector& b) {
  if (a.empty() || b.empty()) return std::numeric_limits<double>::quiet_NaN();
  if (problem.has_flags()) return share_differing(problem.settings.metric, a, b);
  Vector gaps(a.size());
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    const double gap = std::abs(a[axis] - b[axis]);
    gaps[axis] = gap < infinity ? std::min(gap, period(problem, axis) - gap) : gap;
  }
  if (problem.settings.metric == Metric::cosine) {
    if (sum_of_powers(a, 2) == 0 || sum_of_powers(b, 2) == 0) return &a == &b ? 0 : 1;
    return std::min(sum_of_powers(gaps, 2) / 2, 2.0);
  }
  const int exponent = rescale(gaps);
  const double p = power(problem.settings);
  const double sum = sum_of_powers(gaps, p);
  const double root = p == 2 ? std::sqrt(sum) : std::pow(sum, p == infinity ? 1 : 1 / p);
  const double length = std::ldexp(root, exponent);
  const auto angle = [&] {
    return (2 * std::asin(std::min(length / 2, 1.0))) + std::max(length - 2, 0.0);
  };
  if (problem.settings.metric == Metric::geo) return earth_radius * angle();
  return problem.settings.metric == Metric::haversine ? angle() : length;
}

}  // namespace

std::vector<double> distances_from(const Problem& problem, std::size_t row) {
  const Vector origin = position(problem, row);
  std::vector<double> apart(problem.rows());
  for (std::size_t other = 0; other < apart.size(); ++other) {
    apart[other] = other == row ? distance(problem, origin, origin)
                                : distance(problem, origin, position(problem, other));
  }
  return apart;
}

Matrix distances(const Problem& problem) {
  std::vector<Vector> positions;
  Matrix apart(problem.rows(), Matrix::value_type(problem.rows()));
  for (std::size_t i = 0; i < problem.rows(); ++i) {
    positions.push_back(position(problem, i));
    for (std::size_t j = 0; j <= i; ++j) {
      apart[i][j] = apart[j][i] = distance(problem, positions[i], positions[j]);
    }
  }
  return apart;
}

bool is_rounded(const Problem& problem) {
  const double p = power(problem.settings);
  return problem.settings.metric == Metric::geo || problem.settings.metric == Metric::haversine ||
         (p != 1 && p != 2 && p != infinity);
}

}  // namespace reference
