#pragma once

#include <memory>

#include "search/pair_tests.hpp"

namespace dbscan::detail {

/// Which queries are neighbours of which targets: within one radius, within `time_eps`, and in one
/// group. It hides the metric and the space from the algorithms. Threads may use it at once.
class Neighbours {
 public:
  /// `queries` is `targets` itself, or an index that was made to search it. In the first case,
  /// `confirm` may throw `TooCoarse`.
  Neighbours(const Index& queries, const Index& targets, double radius, Team& team);

  [[nodiscard]] const PairTests& tests() const { return tests_; }
  [[nodiscard]] const Index& queries() const { return tests_.queries(); }
  [[nodiscard]] const Index& targets() const { return tests_.targets(); }
  [[nodiscard]] double radius() const { return radius_; }

  /// Settles a close call of a tile.
  [[nodiscard]] bool confirm(Position query, Position target) const;

 private:
  double radius_;
  std::unique_ptr<RangeFilter> filter_;
  ConstraintFilter constraints_;
  PairTests tests_;
  CloseCallBudget budget_;
};

}  // namespace dbscan::detail
