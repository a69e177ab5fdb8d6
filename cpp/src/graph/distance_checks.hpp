#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <dbscan/precomputed.hpp>
#include <limits>

#include "parallel/team.hpp"

namespace dbscan::detail {

inline constexpr std::size_t entries_per_piece = 32768;

/// As the limit of a scan, this passes every entry but infinity.
inline constexpr double any_distance = std::numeric_limits<double>::max();

/// The error that float32 arithmetic leaves in a value near 1, as in `1 - cosine`, with a margin.
inline constexpr double rounding_error = 1e-5;

/// How many rows make a piece of work.
template <class Rows>
std::size_t grain_of(const Rows& rows) {
  return std::max<std::size_t>(1, entries_per_piece / rows.mean_length());
}

/// Which entries may stand among the distances. One that rounding has left below zero counts as 0.
class EntryRule {
 public:
  EntryRule(double eps, Nan nan) : least_(-rounding_error * std::max(1.0, eps)), nan_(nan) {}

  [[nodiscard]] bool is_valid(double distance) const {
    return distance >= least_ || (nan_ == Nan::noise && std::isnan(distance));
  }

  /// Threads meet invalid entries in any order. This refuses the first.
  template <class Rows>
  void refuse_first_invalid(const Rows& rows, Team& team) const {
    const std::size_t grain = grain_of(rows);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows.scan(row, 0, [&](std::size_t column, double distance) {
        if (is_valid(distance)) return;
        using enum BadDistances::Fault;
        throw BadDistances(std::isnan(distance) ? not_a_number : negative, row, column);
      });
      if (row % grain == 0) team.checkpoint();
    }
  }

 private:
  double least_;
  Nan nan_;
};

/// Whether each diagonal entry is the largest of its row. Real distances fail in the first row.
///
/// Constant rows are no evidence, and nor is a diagonal among zeros, which scikit-learn's tests
/// take for distances.
template <class Rows>
bool holds_similarities(const Rows& rows, Team& team) {
  bool has_smaller = false;
  bool has_positive = false;
  const std::size_t grain = grain_of(rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const double diagonal = rows.entry(row, row);
    bool has_larger = false;
    rows.scan(row, any_distance, [&](std::size_t column, double value) {
      has_larger |= value > diagonal * (1 + rounding_error);
      has_smaller |= diagonal > rounding_error && value < diagonal * (1 - rounding_error);
      has_positive |= column != row && value > 0;
    });
    if (has_larger) return false;
    if (row % grain == 0) team.checkpoint();
  }
  return has_smaller && has_positive;
}

/// Whether all distances are on one side of the diagonal. A dense matrix has zeros, NaN or infinity
/// on the other side. Whole matrices fail within two rows.
template <class Rows>
bool holds_one_triangle(const Rows& rows, Team& team) {
  bool below = false;
  bool above = false;
  const std::size_t grain = grain_of(rows);
  for (std::size_t row = 0; row < rows.size() && !(below && above); ++row) {
    rows.scan(row, any_distance, [&](std::size_t column, double value) {
      if (column == row || !(Rows::is_sparse || value > 0)) return;
      (column < row ? below : above) = true;
    });
    if (row % grain == 0) team.checkpoint();
  }
  return below != above;
}

/// Refuses square input that would give wrong clusters if it were read as it stands.
template <class Rows>
void check_is_distance_matrix(const Rows& rows, Team& team) {
  if (holds_similarities(rows, team)) throw BadDistances(BadDistances::Fault::similarities);
  if (holds_one_triangle(rows, team)) throw BadDistances(BadDistances::Fault::one_triangle);
}

}  // namespace dbscan::detail
