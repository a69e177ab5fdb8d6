#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <dbscan/options.hpp>
#include <limits>
#include <vector>

#include "input/checks.hpp"
#include "passes/exact_sum.hpp"
#include "precomputed/row_filter.hpp"
#include "run/team.hpp"

namespace dbscan::detail {

inline constexpr std::size_t entries_per_piece = 32768;

/// The neighbours that each row of distances lists. `Rows` is `MatrixRows` or `GraphRows`.
template <class Rows>
class Edges {
 public:
  Edges(const Rows& rows, double eps, const Options& options, Team& team)
      : rows_(rows),
        eps_(eps),
        options_(options),
        team_(team),
        grain_(std::max<std::size_t>(1, entries_per_piece / rows.mean_length())),
        filter_(rows.size(), options, team) {
    rows_.prepare(eps, team);
    if (options.nan == Nan::noise) ignore_rows_not_finite();
  }

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  /// How many rows make a piece of work.
  [[nodiscard]] std::size_t grain() const { return grain_; }

  /// Flags the core rows. This is also where bad distances are refused, to read them only once.
  void find_cores(std::int64_t min_pts, std::uint8_t* core) const {
    std::atomic<bool> refused = false;
    team_.for_each(size(), grain_, [&](std::size_t row) {
      bool valid = true;
      const auto scan_neighbours = [&](const auto& visit) {
        rows_.scan(row, eps_, [&](std::size_t column, double distance) {
          valid &= is_valid(distance);
          if (filter_.allows(row, column)) visit(column);
        });
      };
      core[row] = reaches(min_pts, scan_neighbours) ? 1 : 0;
      if (!valid) refused.store(true, std::memory_order_relaxed);
    });
    if (refused) refuse_first_invalid();
  }

  /// Calls `visit(column, distance)`. Call `find_cores` first.
  template <class Visit>
  void for_each_neighbour(std::size_t row, const Visit& visit) const {
    rows_.scan(row, eps_, [&](std::size_t column, double distance) {
      if (filter_.allows(row, column)) visit(column, distance);
    });
  }

 private:
  // `scan` also yields distances that are not finite. Each is refused, or else has an ignored row
  // at one end, so the filter stops it.

  [[nodiscard]] bool is_valid(double distance) const {
    return std::isfinite(distance) ? distance >= 0 : options_.nan == Nan::noise;
  }

  template <class Scan>
  [[nodiscard]] bool reaches(std::int64_t min_pts, const Scan& scan_neighbours) const {
    if (options_.weights == nullptr) {
      std::int64_t count = 0;
      scan_neighbours([&](std::size_t /*column*/) { ++count; });
      return count >= min_pts;
    }
    ExactSum sum;
    scan_neighbours([&](std::size_t column) { sum.add(options_.weights[column]); });
    return sum.reaches(min_pts);
  }

  void refuse_first_invalid() const {
    for (std::size_t row = 0; row < size(); ++row) {
      rows_.scan(row, 0, [&](std::size_t column, double distance) {
        if (is_valid(distance)) return;
        if (std::isfinite(distance)) {
          refuse("precomputed distances must not be negative, but row ", row, ", column ", column,
                 " is ", distance, "; if they are similarities, turn them into distances");
        }
        refuse("precomputed distances have ", std::isnan(distance) ? "NaN" : "infinity", " in row ",
               row, ", column ", column, "; give a pair that is not near any distance above eps, ",
               "or set nan to \"noise\" to label such rows -1");
      });
      if (row % grain_ == 0) team_.checkpoint();
    }
  }

  /// A missing point puts a NaN in every row, so first find those points and excuse their columns.
  void ignore_rows_not_finite() {
    enum State : std::uint8_t { finite, flawed, missing };
    std::vector<State> state(size(), finite);
    team_.for_each(size(), grain_, [&](std::size_t row) {
      rows_.scan(row, 0, [&](std::size_t /*column*/, double distance) {
        if (!std::isfinite(distance)) state[row] = missing;
      });
      if (state[row] == finite) return;
      rows_.scan(row, std::numeric_limits<double>::infinity(),
                 [&](std::size_t column, double distance) {
                   if (column != row && std::isfinite(distance)) state[row] = flawed;
                 });
    });
    team_.for_each(size(), grain_, [&](std::size_t row) {
      if (state[row] == missing) filter_.ignore(row);
      if (state[row] != flawed) return;
      rows_.scan(row, 0, [&](std::size_t column, double distance) {
        if (!std::isfinite(distance) && state[column] != missing) filter_.ignore(row);
      });
    });
  }

  Rows rows_;
  double eps_;
  const Options& options_;
  Team& team_;
  std::size_t grain_;
  RowFilter filter_;
};

}  // namespace dbscan::detail
