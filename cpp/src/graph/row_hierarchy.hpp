#pragma once

#include <dbscan/hierarchy.hpp>
#include <vector>

#include "graph/distinct_rows.hpp"
#include "graph/row_index.hpp"

namespace dbscan::detail {

/// The hierarchy of rows that a `RowIndex` searches, up to the eps `highest`, which may be
/// infinity. Each result has a value for every row of the table, and one above `highest` is
/// infinity.
class RowHierarchy {
 public:
  /// Finds the core distances, and takes the progress to the share `progress`.
  RowHierarchy(const ConstrainedRows& table, const DistinctRows& distinct, const CoreRule& rule,
               double highest, double progress, Team& team);

  [[nodiscard]] const std::vector<double>& core_distances() const { return core_; }

  /// The smallest eps at which each row is in a cluster, as a core point or as a border point.
  [[nodiscard]] std::vector<double> border_distances() const;

  [[nodiscard]] Hierarchy hierarchy() const;

 private:
  void copy_to_repeats(std::vector<double>& values) const;

  const ConstrainedRows& table_;
  const DistinctRows& distinct_;
  double highest_;
  Team& team_;
  RowIndex index_;
  std::vector<double> core_;
};

}  // namespace dbscan::detail
