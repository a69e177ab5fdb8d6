#pragma once

#include <span>
#include <vector>

#include "metrics/formula.hpp"
#include "table/read_rows.hpp"
#include "table/usable_rows.hpp"

namespace dbscan::detail {

/// The caller's arrays, and the formula that measures them. It owns nothing.
struct Dataset : Table {
  Dataset(const Points& given, const Options& options, const Formula& measure)
      : Table(given, options), formula(&measure) {}
  Dataset(const Table& table, const Formula& measure) : Table(table), formula(&measure) {}

  /// The number of coordinates that `read` gives for each row.
  [[nodiscard]] std::size_t dims() const { return formula->dims(); }

  /// Writes `rows` as the formula transforms them, each `stride` values after the last. Meanwhile
  /// it prefetches as many rows from `ahead`, if that is given.
  void read(std::span<const Row> rows, double* out, std::size_t stride,
            const Row* ahead = nullptr) const {
    read_rows(points, rows, out, stride, ahead);
    formula->transform(out, rows.size(), stride);
  }

  /// What `read` gives for a few rows, with no gaps between them.
  [[nodiscard]] std::vector<double> transformed(std::span<const Row> rows) const {
    std::vector<double> values(rows.size() * dims());
    read(rows, values.data(), dims());
    return values;
  }

  /// The rows that take part. Those that the formula cannot measure are refused.
  [[nodiscard]] RowList usable_rows(Nan nan, Team& team) const {
    return detail::usable_rows(*this, nan, team,
                               [this](std::span<const Row> rows) { formula->check(points, rows); });
  }

  const Formula* formula;
};

}  // namespace dbscan::detail
