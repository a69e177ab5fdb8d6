#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/exact_sum.hpp"
#include "graph/metric_rows.hpp"
#include "table/row_list.hpp"
#include "table/table.hpp"

namespace dbscan::detail {

class CoreRule;

/// The rows that take part, with repeats folded into their lowest row. Rows repeat each other if
/// their values, times and groups are all equal.
class DistinctRows {
 public:
  /// Nothing is folded if `values` is null.
  DistinctRows(const Table& table, const RowList& usable, const MetricRows* values, Team& team);

  /// A *burst* is a series of equal rows of one group, within `time_eps` of each other. This folds
  /// the middle of each long burst into one row, which changes no label and no core distance.
  /// Returns whether it folded any, in which case the weights of `rule` are out of date.
  bool fold_bursts(const MetricRows& values, const Constraints& constraints, const CoreRule& rule,
                   Team& team);

  /// The number of rows in the table.
  [[nodiscard]] std::size_t table_size() const { return table_size_; }

  /// In the order of their groups, their times and their numbers.
  [[nodiscard]] std::span<const Row> rows() const { return distinct_.span(); }

  /// The distinct row that stands for `row`, or `no_point` if that takes no part.
  [[nodiscard]] Row representative(Row row) const { return representatives_[row]; }

 private:
  std::size_t table_size_;
  Buffer<Row> representatives_;
  RowList distinct_;
};

/// The weights of distinct rows, each with its repeats, and whether a sum of them makes a core
/// point. A rounded sum nearly always tells; if it does not, an exact one does.
class CoreRule {
 public:
  /// `weights` has one value for each row of the table, or is null.
  CoreRule(const DistinctRows& distinct, const double* weights, std::int64_t min_pts);

  [[nodiscard]] double weight(Row distinct) const { return totals_[distinct]; }

  /// Whether more neighbours can only raise a sum.
  [[nodiscard]] bool is_monotonic() const { return is_monotonic_; }

  [[nodiscard]] bool is_surely_reached(double sum) const { return sum >= enough_; }
  [[nodiscard]] bool is_surely_missed(double sum) const { return sum < too_little_; }

  /// Adds the weights of a distinct row and its repeats. Call it only if a rounded sum is in doubt.
  void add_exactly(ExactSum& sum, Row distinct) const;
  [[nodiscard]] bool is_reached(const ExactSum& sum) const { return sum.reaches(min_pts_); }

 private:
  const double* weights_;
  std::int64_t min_pts_;
  std::vector<double> totals_;
  /// Links each distinct row to its repeats in a list. It is empty if no sum can round.
  std::vector<Row> next_repeats_;
  bool is_monotonic_ = true;
  double enough_;
  double too_little_;
};

}  // namespace dbscan::detail
