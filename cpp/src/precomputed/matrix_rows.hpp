#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <dbscan/points.hpp>
#include <limits>
#include <xsimd/xsimd.hpp>

#include "input/checks.hpp"
#include "run/team.hpp"

namespace dbscan::detail {

/// Reads the rows of a dense matrix of distances, in any layout.
template <class Real>
class MatrixRows {
 public:
  explicit MatrixRows(const Points& matrix) : matrix_(matrix) {
    if (matrix.rows != matrix.columns) {
      refuse("precomputed distances must be a square matrix, got ", matrix.rows, " x ",
             matrix.columns, "; for coordinates, choose another metric");
    }
    if (matrix.rows > 0 && matrix.data == nullptr) refuse("distances must not be null");
  }

  [[nodiscard]] std::size_t size() const { return matrix_.rows; }
  [[nodiscard]] std::size_t mean_length() const { return 1 + matrix_.columns; }

  /// A matrix has no indices that could be wrong.
  void check_indices(Team& /*team*/) const {}

  /// Calls `visit(column, distance)` for each entry of `row`, but for finite ones above `limit`.
  template <class Visit>
  void scan(std::size_t row, double limit, const Visit& visit) const {
    const std::byte* start = static_cast<const std::byte*>(matrix_.data) +
                             (static_cast<std::ptrdiff_t>(row) * matrix_.row_stride);
    const Real bound = round_down(limit);
    std::size_t column = 0;
    if (matrix_.column_stride == sizeof(Real)) {
      for (; column + block <= size(); column += block) {
        std::uint64_t wanted = ~beyond(start + (column * sizeof(Real)), bound);
        for (; wanted != 0; wanted &= wanted - 1) {
          const std::size_t found = column + std::countr_zero(wanted);
          visit(found, at(start, found));
        }
      }
    }
    for (; column < size(); ++column) {
      const Real distance = at(start, column);
      if (!(distance > bound && distance <= largest)) visit(column, distance);
    }
  }

 private:
  static constexpr std::size_t block = 64;
  static constexpr Real largest = std::numeric_limits<Real>::max();

  /// The largest Real that is at most `limit`: comparing with it is comparing with `limit`.
  static Real round_down(double limit) {
    const auto rounded = static_cast<Real>(std::min<double>(limit, largest));
    return rounded > limit ? std::nextafter(rounded, Real{0}) : rounded;
  }

  /// A mask of the values in a block that are finite and above `bound`. The baseline instruction
  /// set keeps up with the memory.
  static std::uint64_t beyond(const std::byte* values, Real bound) {
    using Batch = xsimd::batch<Real>;
    std::uint64_t mask = 0;
    for (std::size_t i = 0; i < block; i += Batch::size) {
      const auto batch = Batch::load_unaligned(reinterpret_cast<const Real*>(values) + i);
      mask |= ((batch > Batch(bound)) & (batch <= Batch(largest))).mask() << i;
    }
    return mask;
  }

  [[nodiscard]] Real at(const std::byte* row, std::size_t column) const {
    Real value;
    std::memcpy(&value, row + (static_cast<std::ptrdiff_t>(column) * matrix_.column_stride),
                sizeof value);
    return value;
  }

  Points matrix_;
};

}  // namespace dbscan::detail
