#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "simd/kernels.hpp"
#include "spaces/sample_statistics.hpp"

namespace dbscan::detail {

/// Rounds to the nearest, in a form that compilers vectorise.
inline std::int16_t round_to_int16(double value) {
  return static_cast<std::int16_t>(static_cast<std::int32_t>(value + 32768.5) - 32768);
}

/// Turns wide rows into int16 vectors, whose products are exact and twice as fast as a float's.
///
/// A row is centred and scaled, pulled in to the surface of a ball if it lies outside, and rounded.
/// Pulling in never lengthens a distance. Rounding moves each coordinate by at most 1/2, and so a
/// row by at most sqrt(dims) / 2. So the distance between two vectors is at most `slack()` above
/// the scaled distance between their rows, and at most that much below it if neither was pulled in.
class Quantiser {
 public:
  /// `sample` holds rows of `dims` values. The ball takes in nearly all of them.
  Quantiser(std::span<const double> sample, std::size_t dims, double radius);

  /// The size of a vector: the row's, padded with zeros to a multiple of 4.
  [[nodiscard]] std::size_t width() const { return (centre_.size() + 3) / 4 * 4; }
  [[nodiscard]] double scale() const { return scale_; }
  /// How far rounding can change the distance between two vectors. The 1 covers all rounding in
  /// float64, both ours and the deciding formula's.
  [[nodiscard]] double slack() const { return std::sqrt(static_cast<double>(centre_.size())) + 1; }

  /// Writes the vector of `row`, which it uses as working space. Returns whether the vector is
  /// exact: the row is on the sample's lattice, and was not pulled in.
  bool quantise(double* row, std::int16_t* out) const;

  /// Whether `quantise` would pull in `row`, which it uses as working space.
  [[nodiscard]] bool pulls_in(double* row) const;

  /// The squared distance, in the rows' units, that a squared distance between vectors stands for.
  /// Between exact vectors it is the formula's own, since both are the same whole number of steps.
  [[nodiscard]] double reduced_of(double square) const { return square / (scale_ * scale_); }

  /// A limit that parts exact vectors just as `reduced` parts the squared distances of their rows.
  /// Those are whole numbers of squared steps, so the limit lies halfway between two of them.
  [[nodiscard]] double exact_length(double reduced) const {
    DBSCAN_ASSERT(lattice_.has_value());
    const double step = lattice_->step();
    return std::sqrt(std::floor(reduced / (step * step)) + 0.5) * step * scale_;
  }

  /// Whether a vector of this squared length may have been pulled in.
  static bool at_surface(std::int32_t square) {
    return square > (ball - surface_depth) * (ball - surface_depth);
  }

  /// The radius of the ball.
  static constexpr std::int32_t ball = 30'000;
  /// Rounding moves no vector further than this.
  static constexpr std::int32_t most_shift = 64;
  static_assert(std::size_t{4} * most_shift * most_shift >= most_sketch_dims);
  static_assert(ball + most_shift < sketch_length_limit);

 private:
  static constexpr std::int32_t surface_depth = 128;
  static_assert(surface_depth > most_shift,
                "rounding must not move a vector from the surface to below this depth");

  std::vector<double> centre_;
  double scale_;
  std::optional<Lattice> lattice_;  // If there is one, the scale takes its step to a whole number.
};

}  // namespace dbscan::detail
