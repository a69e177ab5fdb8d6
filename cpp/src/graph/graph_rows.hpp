#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <dbscan/precomputed.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/prefetch.hpp"
#include "parallel/team.hpp"
#include "table/checks.hpp"

namespace dbscan::detail {

/// Reads the rows of a sparse graph of distances.
template <class Index, class Real>
class GraphRows {
 public:
  static constexpr bool is_sparse = true;

  /// The rows of new points have a column for each of `fitted_rows`, and no diagonal.
  GraphRows(const Graph<Index, Real>& graph, std::optional<std::size_t> fitted_rows)
      : graph_(graph), columns_(fitted_rows.value_or(graph.rows)), is_square_(!fitted_rows) {
    if ((graph.rows > 0 && graph.starts == nullptr) ||
        (graph.entries > 0 && (graph.columns == nullptr || graph.distances == nullptr))) {
      refuse("the graph's starts, columns and distances must not be null");
    }
  }

  [[nodiscard]] std::size_t size() const { return graph_.rows; }
  [[nodiscard]] std::size_t mean_length() const {
    return 1 + (graph_.entries / std::max<std::size_t>(size(), 1));
  }

  /// Makes sure that `scan` stays inside the arrays, and meets each neighbour once.
  void check_structure(Team& team) const {
    if (size() == 0) return;
    check_starts();
    // Each piece needs a bit for every column, so there are few pieces.
    constexpr std::size_t most_pieces = 256;
    constexpr std::size_t rows_between_checkpoints = 1024;
    const auto check_rows = [&](std::size_t first, std::size_t last) {
      std::vector<bool> seen(columns_);
      for (std::size_t row = first; row < last; ++row) {
        check_columns(row, seen);
        if (row % rows_between_checkpoints == 0) team.checkpoint();
      }
    };
    try {
      team.for_ranges(size(), std::max(size() / most_pieces, rows_between_checkpoints), check_rows);
    } catch (const std::invalid_argument&) {
      check_rows(0, size());  // Threads find faults in any order. This meets the first.
      throw;
    }
  }

  void prepare(double /*eps*/, Team& /*team*/) const {}

  [[nodiscard]] std::size_t length(std::size_t row) const {
    return static_cast<std::size_t>(graph_.starts[row + 1] - graph_.starts[row]);
  }

  void prefetch_row(std::size_t row) const {
    prefetch(graph_.columns + graph_.starts[row]);
    prefetch(graph_.distances + graph_.starts[row]);
    prefetch(graph_.distances + graph_.starts[row + 1]);
  }

  /// One that is not stored is 0 on the diagonal, and infinity elsewhere.
  [[nodiscard]] double entry(std::size_t row, std::size_t column) const {
    for (Index place = graph_.starts[row]; place < graph_.starts[row + 1]; ++place) {
      if (std::cmp_equal(graph_.columns[place], column)) return graph_.distances[place];
    }
    return row == column ? 0 : HUGE_VAL;
  }

  /// Calls `visit(column, distance)` for each entry of `row` that is at most `limit`, or NaN.
  template <class Visit>
  void scan(std::size_t row, double limit, const Visit& visit) const {
    bool has_diagonal = false;
    for (Index entry = graph_.starts[row]; entry < graph_.starts[row + 1]; ++entry) {
      const auto column = static_cast<std::size_t>(graph_.columns[entry]);
      const double distance = graph_.distances[entry];
      has_diagonal |= column == row;
      if (!(distance > limit)) visit(column, distance);
    }
    if (is_square_ && !has_diagonal) visit(row, 0.0);
  }

 private:
  void check_starts() const {
    const std::span starts(graph_.starts, size() + 1);
    if (starts.front() != 0) {
      refuse("the graph's row pointers must start at 0, got ", starts.front());
    }
    if (const auto fall = std::is_sorted_until(starts.begin(), starts.end());
        fall != starts.end()) {
      refuse("the graph's row pointers must not fall, but row ", fall - starts.begin() - 1,
             " starts at ", *(fall - 1), " and ends at ", *fall);
    }
    if (std::cmp_greater(starts.back(), graph_.entries)) {
      refuse("the graph's row pointers end at ", starts.back(), ", past its ", graph_.entries,
             " entries");
    }
  }

  /// `seen` is all false before and after.
  void check_columns(std::size_t row, std::vector<bool>& seen) const {
    const std::span columns(graph_.columns + graph_.starts[row],
                            graph_.columns + graph_.starts[row + 1]);
    for (const Index column : columns) {
      if (column < 0 || std::cmp_greater_equal(column, columns_)) {
        refuse("the graph's column indices must be from 0 to ",
               static_cast<std::ptrdiff_t>(columns_) - 1, ", got ", column, " in row ", row);
      }
      if (seen[column]) {
        refuse("row ", row, " of the graph stores column ", column,
               " twice; keep one distance for each pair");
      }
      seen[column] = true;
    }
    for (const Index column : columns) seen[column] = false;
  }

  Graph<Index, Real> graph_;
  std::size_t columns_;
  bool is_square_;
};

}  // namespace dbscan::detail
