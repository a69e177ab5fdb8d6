#pragma once

#include <array>

#include "search/nearest_walk.hpp"

namespace dbscan::detail {

/// Finds each row's closest target. Ties go to the smallest coordinates, then the earliest time,
/// then the lowest row. `is_eligible(node)` says which targets count, in the manner of
/// `candidates`. It must say the same of rows that repeat each other.
template <class IsEligible>
class ClosestTargets : public NearestWalk<ClosestTargets<IsEligible>> {
  using Base = NearestWalk<ClosestTargets>;
  friend Base;

 public:
  struct Match {
    double distance;
    Position target;  // It is `no_point` if no target is within the radius.
  };

  /// The keys of the search must be distances.
  ClosestTargets(NearestTests& tests, Team& team, NodeId leaf, Mask rows, double radius,
                 const IsEligible& is_eligible)
      : Base(tests, team, leaf), is_eligible_(is_eligible) {
    DBSCAN_ASSERT(!tests.search.keys_are_reduced());
    matches_.fill({radius, no_point});
    this->search(rows);
  }

  const Match& operator[](unsigned row) const { return matches_[row]; }

 private:
  [[nodiscard]] Mask candidates(NodeId node) const {
    const Mask distinct = this->search_.repeats().distinct(node);
    return distinct & is_eligible_(node);
  }

  [[nodiscard]] double bound(unsigned row) const { return matches_[row].distance; }

  void collect(unsigned row, NodeId other, Mask columns) {
    Match& best = matches_[row];
    const auto take = [&](unsigned column, double distance) {
      const Position target = this->targets_[other].first + column;
      if (distance < best.distance || best.target == no_point || comes_first(target, best.target))
        best = {distance, target};
    };
    this->measure_each(row, other, columns, [](unsigned, double) { return true; }, take);
  }

  [[nodiscard]] bool comes_first(Position first, Position second) const {
    const Dataset& data = this->search_.targets().data();
    const Row a = this->targets_.row(first);
    const Row b = this->targets_.row(second);
    std::partial_ordering order = compare_rows(data.points, a, b);
    if (std::is_eq(order)) order = data.constraints.compare(a, b);
    return std::is_eq(order) ? a < b : std::is_lt(order);
  }

  const IsEligible& is_eligible_;
  std::array<Match, leaf_capacity> matches_;
};

}  // namespace dbscan::detail
