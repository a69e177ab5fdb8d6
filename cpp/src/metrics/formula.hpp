#pragma once

#include <cstddef>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/ids.hpp"
#include "base/norm.hpp"

namespace dbscan::detail {

/// The radius of the sphere of `Metric::geo`, in metres.
inline constexpr double earth_radius = 6'371'008.8;

/// Moves `x` by whole periods into the range from 0 to below `period`.
double wrap(double x, double period);

/// Two thresholds for one radius. A pair at or below `inner` is within the radius, and a pair above
/// `outer` is not. A pair between them is a *close call*, which only the formula can settle.
struct Band {
  double inner;
  double outer;
};

/// A metric's deciding formula: two rows are neighbours if `distance(a, b) <= radius(eps)`.
///
/// A metric first transforms each row into coordinates that a norm can measure, so the kernels need
/// to know only the three norms. This base class is those norms themselves, periodic or not.
///
/// Three quantities appear below. A *distance* is the formula's own result. A *length* is measured
/// in the norm. A *reduced distance* is what the kernels add up: see `Norm`.
class Formula {
 public:
  /// `expected_radius` only sets the scale. `period` is as in `Options`.
  Formula(Norm norm, std::size_t dims, double expected_radius, std::span<const double> period = {});
  virtual ~Formula() = default;
  Formula(const Formula&) = delete;
  Formula& operator=(const Formula&) = delete;

  [[nodiscard]] Norm norm() const { return norm_; }
  /// The number of coordinates of a transformed row.
  [[nodiscard]] std::size_t dims() const { return dims_; }
  /// Whether differences are plain subtractions, with no period and no scale.
  [[nodiscard]] bool has_plain_differences() const { return period_.empty(); }
  /// The length of each axis, or infinity for an open one. It is empty if differences are plain.
  [[nodiscard]] const std::vector<double>& period() const { return period_; }
  /// The power of two that multiplies each difference to keep its square in range. It is 1 for any
  /// usual eps.
  [[nodiscard]] double scale() const { return scale_; }

  /// Refuses the first of `rows` that the metric cannot measure.
  virtual void check(const Points& /*points*/, std::span<const Row> /*rows*/) const {}

  /// How far a row of zeros is from every other row, or 0 if it is a row like any other.
  [[nodiscard]] virtual double zero_row_distance() const { return 0; }

  /// Turns `count` rows, `stride` values apart, from the caller's coordinates into the norm's.
  virtual void transform(double* rows, std::size_t count, std::size_t stride) const;

  /// The distance between two transformed rows.
  [[nodiscard]] virtual double distance(const double* a, const double* b) const;

  /// The reduced distance between two transformed rows, exactly as the float64 kernels give it.
  [[nodiscard]] double reduced(const double* a, const double* b) const {
    return reduced(a, b, scale_);
  }

  /// Whether `distance <= radius`, if an estimate that costs far less leaves no doubt.
  [[nodiscard]] virtual std::optional<bool> quick_verdict(const double* /*a*/, const double* /*b*/,
                                                          double /*radius*/) const {
    return std::nullopt;
  }

  /// The greatest distance that `eps` allows.
  [[nodiscard]] virtual double radius(double eps) const { return eps; }

  /// The smallest eps that allows `distance`.
  [[nodiscard]] virtual double eps_for(double distance) const { return distance; }

  /// The band of reduced distances for `radius`.
  [[nodiscard]] virtual Band band(double radius) const;

  /// The same band as lengths.
  [[nodiscard]] Band lengths(double radius) const {
    const Band limits = band(radius);
    return {length_of(limits.inner), length_of(limits.outer)};
  }

  /// Whether the norm is the metric itself, so that its bands hold no close calls.
  [[nodiscard]] virtual bool is_decided_by_norm() const { return true; }

  /// The p of a Minkowski distance that is not one of the three norms.
  [[nodiscard]] virtual std::optional<double> minkowski_power() const { return std::nullopt; }

  /// The distance of a pair from its reduced distance. This holds if the norm decides, neither row
  /// is a special zero row, and no square has left the range of float64.
  [[nodiscard]] virtual double distance_of(double reduced) const { return length_of(reduced); }

  [[nodiscard]] double length_of(double reduced) const {
    return detail::length_of(norm_, reduced) / scale_;
  }
  [[nodiscard]] double reduced_of(double length) const {
    return detail::reduced_of(norm_, length * scale_);
  }

 protected:
  /// How far apart two transformed rows are along one axis.
  [[nodiscard]] double difference(const double* a, const double* b, std::size_t axis) const;
  [[nodiscard]] double reduced(const double* a, const double* b, double scale) const;

 private:
  Norm norm_;
  std::size_t dims_;
  double scale_;
  std::vector<double> period_;
};

/// The formula of `options.metric`, for rows of `columns` values and searches near `eps`.
std::unique_ptr<Formula> make_formula(const Options& options, std::size_t columns, double eps);

/// The same for searches whose radius is not known beforehand.
std::unique_ptr<Formula> make_formula_for_any_eps(const Options& options, const Points& points);

// Each metric that is more than a norm has a file of its own.
std::unique_ptr<Formula> make_minkowski(const Options& options, std::size_t columns, double eps);
std::unique_ptr<Formula> make_cosine(std::size_t columns, double eps);
std::unique_ptr<Formula> make_sphere(Metric metric, std::size_t columns, double eps);

}  // namespace dbscan::detail
