#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace dbscan::detail {

/// Rounds to the nearest, in a form that compilers vectorise.
inline std::int16_t round_to_int16(double value) {
  return static_cast<std::int16_t>(static_cast<std::int32_t>(value + 32768.5) - 32768);
}

/// Turns wide rows into int16 vectors, whose products are exact and twice as fast as a float's.
///
/// A row is centred and scaled, pulled in to the surface of a ball if it lies outside, and rounded.
/// Pulling in never lengthens a distance, and rounding moves a row by at most sqrt(dims) / 2. So
/// the distance between two vectors is at most `slack()` above the scaled distance between their
/// rows, and at most that much below it if neither was pulled in.
class Quantiser {
 public:
  /// `sample` holds rows of `dims` values. The ball takes in nearly all of them.
  Quantiser(std::span<const double> sample, std::size_t dims, double radius);

  /// The size of a vector: the row's, padded with zeros to a multiple of 4.
  [[nodiscard]] std::size_t width() const { return (centre_.size() + 3) / 4 * 4; }
  [[nodiscard]] double scale() const { return scale_; }
  /// The 1 covers all rounding in float64, ours and the deciding formula's.
  [[nodiscard]] double slack() const { return std::sqrt(static_cast<double>(centre_.size())) + 1; }

  /// Uses `row` as working space.
  void quantise(double* row, std::int16_t* out) const;

  /// Whether a vector of this squared length may have been pulled in.
  static bool at_surface(std::int32_t square) { return square > (ball - 256) * (ball - 256); }

 private:
  // Leaves room below 2^15 for the rounding of a vector and of its projection.
  static constexpr std::int32_t ball = 30'000;

  std::vector<double> centre_;
  double scale_;
};

/// The median of each column over a few rows of `sample`: a centre that outliers do not move.
std::vector<double> centre_of(std::span<const double> sample, std::size_t dims);

}  // namespace dbscan::detail
