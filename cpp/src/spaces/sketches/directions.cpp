#include "spaces/sketches/directions.hpp"

#include <algorithm>
#include <array>

namespace dbscan::detail {
namespace {

using PanelRow = std::array<float, panel_width>;

Matrix matrix_of(const Panel& panel) {
  return {panel.data(), panel.size() / panel_width, panel_width, panel_width, 1};
}

Matrix transposed(const Matrix& m) {
  return {m.values, m.columns, m.rows, m.column_step, m.row_step};
}

PanelRow column_squares(const Panel& panel) {
  PanelRow squares{};
  for (std::size_t i = 0; i < panel.size(); i += panel_width) {
    for (std::size_t k = 0; k < panel_width; ++k) squares[k] += panel[i + k] * panel[i + k];
  }
  return squares;
}

/// The Gram-Schmidt process. A column becomes zero if almost none of its squared length, which was
/// `before`, is left.
void orthonormalise(Panel& panel, const PanelRow& before) {
  for (std::size_t column = 0; column < panel_width; ++column) {
    PanelRow shares{};
    for (std::size_t i = 0; i < panel.size(); i += panel_width) {
      for (std::size_t k = 0; k < panel_width; ++k) shares[k] += panel[i + column] * panel[i + k];
    }
    const float square = shares[column];
    const float unit =
        square > 1e-8F * before[column] && square > 1e-20F ? 1 / std::sqrt(square) : 0;
    for (std::size_t k = 0; k < panel_width; ++k) shares[k] = k > column ? shares[k] * unit : 0;
    for (std::size_t i = 0; i < panel.size(); i += panel_width) {
      const float value = panel[i + column] * unit;
      for (std::size_t k = 0; k < panel_width; ++k) panel[i + k] -= value * shares[k];
      panel[i + column] = value;
    }
  }
}

}  // namespace

Panel Directions::times(const Matrix& left, const Panel& right) const {
  Panel product(left.rows * panel_width);
  kernels_->multiply(left, right.data(), product.data());
  return product;
}

Panel Directions::times(const Matrix& left, const Panel& right, Team& team) const {
  Panel product(left.rows * panel_width);
  team.for_ranges(left.rows, 16, [&](std::size_t first, std::size_t last) {
    Matrix part = left;
    part.values += first * left.row_step;
    part.rows = last - first;
    kernels_->multiply(part, right.data(), &product[first * panel_width]);
  });
  return product;
}

void Directions::make_perpendicular(Panel& panel) const {
  const PanelRow before = column_squares(panel);
  for (const Panel& earlier : panels_) {
    const Panel along = times(matrix_of(earlier), times(transposed(matrix_of(earlier)), panel));
    std::ranges::transform(panel, along, panel.begin(), std::minus());
  }
  orthonormalise(panel, before);
}

// This takes two rounds of subspace iteration, starting from rows of the sample.
void Directions::extend(const Matrix& sample, Team& team) {
  Panel panel(sample.columns * panel_width);
  for (std::size_t k = 0; k < panel_width; ++k) {
    const float* row = sample.values + (((k * sample.rows / panel_width) + panels()) % sample.rows *
                                        sample.row_step);
    for (std::size_t i = 0; i < sample.columns; ++i) panel[(i * panel_width) + k] = row[i];
  }
  make_perpendicular(panel);
  for (int round = 0; round < 2; ++round) {
    panel = times(transposed(sample), times(sample, panel, team), team);
    make_perpendicular(panel);
  }
  make_perpendicular(panel);  // One pass of Gram-Schmidt leaves too much rounding error.
  panels_.push_back(std::move(panel));
}

// With the directions as the columns of B, a projection stretches a vector's square by at most the
// largest eigenvalue of B'B. By Gershgorin's theorem that is at most the largest sum of magnitudes
// in a column of B'B. Each computed entry is off by at most `width` roundings of a number near 1.
void Directions::keep(std::size_t panels) {
  DBSCAN_ASSERT(panels >= 1 && panels <= panels_.size());
  panels_.resize(panels);
  double stretch = 1;
  for (const Panel& panel : panels_) {
    std::array<double, panel_width> sums{};
    for (const Panel& other : panels_) {
      const Panel products = times(transposed(matrix_of(other)), panel);
      for (std::size_t i = 0; i < products.size(); ++i) {
        sums[i % panel_width] += std::abs(products[i]);
      }
    }
    stretch = std::max(stretch, std::ranges::max(sums));
  }
  const double rounding = 1.01 * 0x1p-24 * static_cast<double>(panels * panels_[0].size());
  // The 1.001 covers the rounding of the shortened directions, and the second order of `error`.
  static_assert(most_sketch_dims * 0x1p-24 < 0.001);
  const auto shortening = static_cast<float>(1 / (1.001 * std::sqrt(stretch + rounding)));
  for (Panel& panel : panels_) {
    for (float& value : panel) value *= shortening;
  }
}

}  // namespace dbscan::detail
