#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <dbscan/points.hpp>
#include <limits>
#include <optional>
#include <xsimd/xsimd.hpp>

#include "parallel/team.hpp"
#include "table/checks.hpp"

namespace dbscan::detail {

/// Reads the rows of a dense matrix of distances, in any layout.
template <class Real>
class MatrixRows {
 public:
  static constexpr bool is_sparse = false;

  /// The rows of new points have a column for each of `fitted_rows`.
  MatrixRows(const Points& matrix, std::optional<std::size_t> fitted_rows) : matrix_(matrix) {
    if (fitted_rows && matrix.columns != *fitted_rows) {
      refuse("distances has ", matrix.columns, " columns, but ", *fitted_rows, " rows were fitted");
    }
    if (!fitted_rows && matrix.rows != matrix.columns) {
      refuse("precomputed distances must be a square matrix, got ", matrix.rows, " x ",
             matrix.columns, "; for coordinates, choose another metric");
    }
    if (matrix.rows > 0 && matrix.columns > 0 && matrix.data == nullptr)
      refuse("distances must not be null");
  }

  [[nodiscard]] std::size_t size() const { return matrix_.rows; }
  [[nodiscard]] std::size_t mean_length() const { return 1 + matrix_.columns; }

  [[nodiscard]] std::size_t length(std::size_t /*row*/) const { return matrix_.columns; }

  [[nodiscard]] double entry(std::size_t row, std::size_t column) const {
    return read(address(row, column));
  }
  void check_structure(Team& /*team*/) const {}

  /// The rows of a column-major square matrix are slow to read. But if i lists j within `eps`
  /// whenever j lists i, as is usual, then each column says where to look in its row.
  void prepare(double eps, Team& team) {
    if (matrix_.column_stride == sizeof(Real) || matrix_.row_stride != sizeof(Real)) return;
    const Real bound = round_down(eps);
    std::atomic<bool> mutual = true;
    team.for_each(size(), 16, [&](std::size_t column) {
      if (!mutual) return;
      scan_line(address(0, column), sizeof(Real), bound, [&](std::size_t row) {
        if (is_beyond(read(address(column, row)), bound)) mutual = false;
      });
    });
    if (mutual) mutual_within_ = eps;
  }

  /// Calls `visit(column, distance)` for each entry of `row` that is at most `limit`, or NaN.
  template <class Visit>
  void scan(std::size_t row, double limit, const Visit& visit) const {
    const Real bound = round_down(limit);
    const auto look_at = [&](std::size_t column) {
      const Real distance = read(address(row, column));
      if (!is_beyond(distance, bound)) visit(column, distance);
    };
    const bool mirrored = limit <= mutual_within_;
    scan_line(mirrored ? address(0, row) : address(row, 0),
              mirrored ? matrix_.row_stride : matrix_.column_stride,
              mirrored ? round_down(mutual_within_) : bound, look_at);
  }

 private:
  static constexpr std::size_t block = 64;
  static constexpr Real largest = std::numeric_limits<Real>::max();

  /// Calls `visit(i)` for each value of a row or column that is not beyond `bound`.
  template <class Visit>
  void scan_line(const std::byte* line, std::ptrdiff_t stride, Real bound,
                 const Visit& visit) const {
    std::size_t i = 0;
    for (; stride == sizeof(Real) && i + block <= matrix_.columns; i += block) {
      for (auto near = ~beyond(line + (i * sizeof(Real)), bound); near != 0; near &= near - 1) {
        visit(i + std::countr_zero(near));
      }
    }
    for (; i < matrix_.columns; ++i) {
      if (!is_beyond(read(line + (static_cast<std::ptrdiff_t>(i) * stride)), bound)) visit(i);
    }
  }

  /// The largest Real that is at most `limit`: comparing with it is comparing with `limit`.
  static Real round_down(double limit) {
    const auto rounded = static_cast<Real>(std::min<double>(limit, largest));
    return rounded > limit ? std::nextafter(rounded, Real{0}) : rounded;
  }

  static bool is_beyond(Real value, Real bound) { return value > bound; }

  /// The same for a block, as a mask. The baseline instruction set keeps up with the memory.
  static std::uint64_t beyond(const std::byte* values, Real bound) {
    using Batch = xsimd::batch<Real>;
    std::uint64_t mask = 0;
    for (std::size_t i = 0; i < block; i += Batch::size) {
      const auto batch = Batch::load_unaligned(reinterpret_cast<const Real*>(values) + i);
      mask |= (batch > Batch(bound)).mask() << i;
    }
    return mask;
  }

  static Real read(const std::byte* place) {
    Real value;
    std::memcpy(&value, place, sizeof value);
    return value;
  }

  [[nodiscard]] const std::byte* address(std::size_t i, std::size_t j) const {
    return static_cast<const std::byte*>(matrix_.data) +
           (static_cast<std::ptrdiff_t>(i) * matrix_.row_stride) +
           (static_cast<std::ptrdiff_t>(j) * matrix_.column_stride);
  }

  Points matrix_;
  double mutual_within_ = -1;
};

}  // namespace dbscan::detail
