#pragma once

#include <cstddef>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "input/table.hpp"
#include "metrics/norm.hpp"

namespace dbscan::detail {

/// A pair whose sum is at most `inner` is within reach, and one whose sum is above `outer` is not.
/// Between them lie the close calls.
struct Band {
  double inner;
  double outer;
};

/// A metric's deciding formula: two rows are neighbours if `distance <= reach(eps)`.
///
/// A metric first places each row in a space where a norm measures it, so the kernels need to know
/// the three norms only. This base class is those norms themselves, periodic or not.
class Formula {
 public:
  /// `expected_reach` only sets the scale. `period` is as in `Options`.
  Formula(Norm norm, std::size_t dims, double expected_reach, std::span<const double> period = {});
  virtual ~Formula() = default;
  Formula(const Formula&) = delete;
  Formula& operator=(const Formula&) = delete;

  [[nodiscard]] Norm norm() const { return norm_; }
  /// The number of coordinates of a placed row.
  [[nodiscard]] std::size_t dims() const { return dims_; }
  /// Whether differences are plain ones, with no period and no scale.
  [[nodiscard]] bool is_straight() const { return period_.empty(); }
  /// The length of each axis, or infinity for an open one. Empty if the formula is straight.
  [[nodiscard]] const std::vector<double>& period() const { return period_; }
  /// The power of two on each difference that keeps squares in range. It is 1 for any usual eps.
  [[nodiscard]] double scale() const { return scale_; }

  /// Refuses the first of `rows` that has no place.
  virtual void check(const Points& /*points*/, std::span<const Row> /*rows*/) const {}

  /// How far a row of zeros is from every other row, or 0 if it is a row like any other.
  [[nodiscard]] virtual double zero_row_distance() const { return 0; }

  /// Turns `count` rows, `stride` values apart, from the caller's coordinates into the norm's.
  virtual void place(double* rows, std::size_t count, std::size_t stride) const;

  /// The distance between two placed rows.
  [[nodiscard]] virtual double distance(const double* a, const double* b) const;

  /// Whether `distance <= reach`, if an estimate that costs far less leaves no doubt.
  [[nodiscard]] virtual std::optional<bool> screen(const double* /*a*/, const double* /*b*/,
                                                   double /*reach*/) const {
    return std::nullopt;
  }

  /// The greatest distance that `eps` allows.
  [[nodiscard]] virtual double reach(double eps) const { return eps; }

  /// The smallest eps that allows `distance`.
  [[nodiscard]] virtual double eps_for(double distance) const { return distance; }

  /// What the sum of scaled differences says about `distance <= reach`.
  [[nodiscard]] virtual Band band(double reach) const;

  /// The greatest length, in the norm, of a pair that is within `reach`.
  [[nodiscard]] double longest(double reach) const { return unscaled_length(band(reach).outer); }

  /// The distance of a pair from its sum, if bands have no close calls and nothing left its range.
  [[nodiscard]] virtual double distance_of(double sum) const { return unscaled_length(sum); }

  /// The length whose sum is `sum`, and the reverse.
  [[nodiscard]] double length_of(double sum) const;
  [[nodiscard]] double sum_of(double length) const;

  /// The length of a pair whose scaled differences give `sum`.
  [[nodiscard]] double unscaled_length(double sum) const { return length_of(sum) / scale_; }

 protected:
  /// How far apart two placed rows are along one axis.
  [[nodiscard]] double difference(const double* a, const double* b, std::size_t axis) const;
  [[nodiscard]] double sum(const double* a, const double* b, double scale) const;

 private:
  Norm norm_;
  std::size_t dims_;
  double scale_;
  std::vector<double> period_;
};

/// The formula of `options.metric`, for rows of `columns` values and searches near `eps`.
std::unique_ptr<Formula> make_formula(const Options& options, std::size_t columns, double eps);

// One file for each metric that is more than a norm.
std::unique_ptr<Formula> make_minkowski(const Options& options, std::size_t columns, double eps);
std::unique_ptr<Formula> make_cosine(std::size_t columns, double eps);
std::unique_ptr<Formula> make_sphere(Metric metric, double eps);

}  // namespace dbscan::detail
