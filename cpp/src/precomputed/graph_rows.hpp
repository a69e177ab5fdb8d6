#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <dbscan/precomputed.hpp>
#include <span>
#include <utility>
#include <vector>

#include "input/checks.hpp"
#include "run/team.hpp"

namespace dbscan::detail {

/// Reads the rows of a sparse graph of distances.
template <class Index, class Real>
class GraphRows {
 public:
  explicit GraphRows(const Graph<Index, Real>& graph) : graph_(graph) {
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
  void prepare(double /*eps*/, Team& team) const {
    if (size() == 0) return;
    check_starts();
    // Each piece needs a bit for every column, so there are few pieces.
    constexpr std::size_t most_pieces = 256;
    constexpr std::size_t rows_between_checkpoints = 1024;
    const auto check_rows = [&](std::size_t first, std::size_t last) {
      std::vector<bool> seen(size());
      for (std::size_t row = first; row < last; ++row) {
        check_columns(row, seen);
        if (row % rows_between_checkpoints == 0) team.checkpoint();
      }
    };
    try {
      team.for_ranges(size(), 1 + (size() / most_pieces), check_rows);
    } catch (const std::invalid_argument&) {
      check_rows(0, size());  // Threads find faults in any order. This meets the first.
      throw;
    }
  }

  /// Calls `visit(column, distance)` for each entry of `row`, but for finite ones above `limit`.
  template <class Visit>
  void scan(std::size_t row, double limit, const Visit& visit) const {
    bool has_diagonal = false;
    for (Index entry = graph_.starts[row]; entry < graph_.starts[row + 1]; ++entry) {
      const auto column = static_cast<std::size_t>(graph_.columns[entry]);
      const double distance = graph_.distances[entry];
      has_diagonal |= column == row;
      if (distance <= limit || !std::isfinite(distance)) visit(column, distance);
    }
    if (!has_diagonal) visit(row, 0.0);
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
      if (column < 0 || std::cmp_greater_equal(column, size())) {
        refuse("the graph's column indices must be from 0 to ", size() - 1, ", got ", column,
               " in row ", row);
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
};

}  // namespace dbscan::detail
