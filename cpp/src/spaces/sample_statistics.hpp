#pragma once

// What the spaces that round their rows learn from a sample of them.

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "metrics/formula.hpp"

namespace dbscan::detail {

/// Whether a search's lengths are far enough from the ends of float64's range to be rescaled.
inline bool can_rescale(const Formula& formula, double length) {
  return formula.scale() == 1 && length > 0x1p-400 && length < 0x1p400;
}

/// The median of each column over a few rows of `sample`: a centre that outliers do not move.
std::vector<double> centre_of(std::span<const double> sample, std::size_t dims);

/// Whether the first column of `sample` repeats its values, and their gaps are not much shorter
/// than `length`. Such rows are discrete, so many of their pairs may be within rounding of eps.
bool takes_long_steps(std::span<const double> sample, std::size_t dims, double length);

/// The multiples of a power of two. Counts, flags, pixels and ratings lie on such a lattice. Many
/// of their pairs are at exactly eps, but narrow types can measure them with no rounding at all.
class Lattice {
 public:
  /// The coarsest lattice that holds all of `sample`, unless its step would be below `least_step`.
  static std::optional<Lattice> of(std::span<const double> sample, double least_step);

  /// The same, among this lattice and the finer ones.
  [[nodiscard]] std::optional<Lattice> refined(std::span<const double> sample,
                                               double least_step) const;

  [[nodiscard]] double step() const { return step_; }

  /// Whether all of `values` are on the lattice, within 2^51 steps of zero.
  [[nodiscard]] bool holds(std::span<const double> values) const;

 private:
  explicit Lattice(double step) : step_(step) {}

  double step_;
};

}  // namespace dbscan::detail
