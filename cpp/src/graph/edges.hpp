#pragma once

#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <dbscan/options.hpp>
#include <vector>

#include "base/exact_sum.hpp"
#include "graph/distance_checks.hpp"
#include "graph/row_filter.hpp"
#include "parallel/team.hpp"

namespace dbscan::detail {

/// The neighbours that each row of distances lists. `Rows` is `MatrixRows` or `GraphRows`.
template <class Rows>
class Edges {
 public:
  Edges(const Rows& rows, double eps, const Options& options, Team& team)
      : rows_(rows),
        eps_(eps),
        options_(options),
        team_(team),
        grain_(grain_of(rows)),
        rule_(eps, options.nan),
        filter_(rows.size(), options, team) {
    rows_.check_structure(team);
    check_is_distance_matrix(rows_, team);
    rows_.prepare(eps, team);
    if (options.nan == Nan::noise) ignore_rows_with_nan();
  }

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  /// How many rows make a piece of work.
  [[nodiscard]] std::size_t grain() const { return grain_; }

  /// Flags the rows that have NaN for every other point. It is empty under `Nan::raise`.
  [[nodiscard]] const std::vector<std::uint8_t>& missing() const { return missing_; }

  /// Flags the core rows. This is also where bad distances are refused, to read them only once.
  void find_cores(std::int64_t min_pts, std::uint8_t* core) const {
    std::atomic<bool> refused = false;
    team_.for_each(size(), grain_, [&](std::size_t row) {
      bool valid = true;
      const auto scan_neighbours = [&](const auto& visit) {
        rows_.scan(row, eps_, [&](std::size_t column, double distance) {
          valid &= rule_.is_valid(distance);
          if (filter_.allows(row, column)) visit(column);
        });
      };
      core[row] = reaches(min_pts, scan_neighbours) ? 1 : 0;
      if (!valid) refused.store(true, std::memory_order_relaxed);
    });
    if (refused) rule_.refuse_first_invalid(rows_, team_);
  }

  /// Calls `visit(column, distance)`. Call `find_cores` first.
  template <class Visit>
  void for_each_neighbour(std::size_t row, const Visit& visit) const {
    for_each_within(row, eps_, visit);
  }

  /// The same within another limit than eps.
  template <class Visit>
  void for_each_within(std::size_t row, double limit, const Visit& visit) const {
    rows_.scan(row, limit, [&](std::size_t column, double distance) {
      if (filter_.allows(row, column)) visit(column, distance);
    });
  }

  /// Whether `row` lists `other`, given that `other` lists it. That may take a pass over the row.
  [[nodiscard]] bool lists(std::size_t row, std::size_t other) const {
    return rows_.entry(row, other) <= eps_;
  }

  /// Starts to load a row that will soon be scanned. Those of a matrix are too long for that to
  /// pay.
  void prefetch_row([[maybe_unused]] std::size_t row) const {
    if constexpr (Rows::is_sparse) rows_.prefetch_row(row);
  }

  /// How many entries a pass over the row reads.
  [[nodiscard]] std::size_t length(std::size_t row) const { return rows_.length(row); }

 private:
  // `scan` also yields NaN. Each is refused, or else has an ignored row at one end, so the filter
  // stops it.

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

  /// A missing point puts a NaN in every row, so first find those points and excuse their columns.
  void ignore_rows_with_nan() {
    std::vector<std::uint8_t> has_nan(size());
    missing_.resize(size());
    team_.for_each(size(), grain_, [&](std::size_t row) {
      rows_.scan(row, 0, [&](std::size_t /*column*/, double distance) {
        if (std::isnan(distance)) has_nan[row] = missing_[row] = 1;
      });
      if (has_nan[row] == 0) return;
      rows_.scan(row, any_distance, [&](std::size_t column, double distance) {
        if (column != row && !std::isnan(distance)) missing_[row] = 0;
      });
    });
    team_.for_each(size(), grain_, [&](std::size_t row) {
      if (missing_[row] != 0) filter_.ignore(row);
      if (has_nan[row] == 0) return;
      rows_.scan(row, 0, [&](std::size_t column, double distance) {
        if (std::isnan(distance) && missing_[column] == 0) filter_.ignore(row);
      });
    });
  }

  Rows rows_;
  double eps_;
  const Options& options_;
  Team& team_;
  std::size_t grain_;
  EntryRule rule_;
  RowFilter filter_;
  std::vector<std::uint8_t> missing_;
};

}  // namespace dbscan::detail
