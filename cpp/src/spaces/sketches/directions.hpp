#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "parallel/team.hpp"
#include "simd/kernels.hpp"

namespace dbscan::detail {

/// Rows of `panel_width` floats.
using Panel = std::vector<float>;

/// Perpendicular directions along which a sample varies most, found a panel at a time. Distances
/// along them are lower bounds on the whole distance; how good the directions are only sets how
/// tight those bounds are.
class Directions {
 public:
  explicit Directions(const Kernels& kernels) : kernels_(&kernels) {}

  [[nodiscard]] std::size_t panels() const { return panels_.size(); }

  /// Adds the next `panel_width` directions of a sample whose mean is zero.
  void extend(const Matrix& sample, Team& team);

  /// Keeps the first `panels`, and shortens them until no vector's projection is longer than it.
  void keep(std::size_t panels);

  /// Writes the coordinates of `rows` along the directions of one panel.
  void project(const Matrix& rows, std::size_t panel, float* out) const {
    DBSCAN_ASSERT(panel < panels_.size() && rows.columns * panel_width == panels_[panel].size());
    kernels_->multiply(rows, panels_[panel].data(), out);
  }

  /// The same for the newest panel, with the whole team.
  [[nodiscard]] Panel project_on_last(const Matrix& rows, Team& team) const {
    return times(rows, panels_.back(), team);
  }

  /// How far `project` can be off in one coordinate after `keep`, for a quantised row of `width`
  /// values. Each product of the sum is rounded at most `width` times. By the Cauchy-Schwarz
  /// inequality, the magnitudes of those products add up to at most the length of the row.
  static constexpr double error(std::size_t width) {
    static_assert(std::numeric_limits<float>::digits == 24);
    return static_cast<double>(width) * 0x1p-24 * sketch_length_limit;
  }

 private:
  [[nodiscard]] Panel times(const Matrix& left, const Panel& right) const;
  [[nodiscard]] Panel times(const Matrix& left, const Panel& right, Team& team) const;
  void make_perpendicular(Panel& panel) const;

  const Kernels* kernels_;
  std::vector<Panel> panels_;  // A direction is a column.
};

}  // namespace dbscan::detail
