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
    double key;
    Position target;  // It is `no_point` if no target is within the radius.
  };

  ClosestTargets(NearestTests& tests, Team& team, NodeId leaf, Mask rows, double radius,
                 const IsEligible& is_eligible)
      : Base(tests, team, leaf), is_eligible_(is_eligible) {
    matches_.fill({tests.search.key_of(radius), no_point});
    this->search(rows);
  }

  const Match& operator[](unsigned row) const { return matches_[row]; }

 private:
  [[nodiscard]] Mask candidates(NodeId node) const {
    const Mask distinct = this->search_.repeats().distinct(node);
    return distinct & is_eligible_(node);
  }

  [[nodiscard]] double bound(unsigned row) const {
    const Match& best = matches_[row];
    return best.target == no_point ? best.key : best.key * tie_margin_;
  }

  void collect(unsigned row, NodeId other, Mask columns) {
    Match& best = matches_[row];
    const auto take = [&](unsigned column, double key) {
      const Match match{key, this->targets_[other].first + column};
      if (key * tie_margin_ < best.key || best.target == no_point || comes_first(match, best))
        best = match;
    };
    this->measure_each(row, other, columns, [](unsigned, double) { return true; }, take);
  }

  [[nodiscard]] bool comes_first(const Match& first, const Match& second) const {
    const double distance = this->search_.distance_of(first.key);
    if (const double other = this->search_.distance_of(second.key); distance != other)
      return distance < other;
    const Dataset& data = this->search_.targets().data();
    const Row a = this->targets_.row(first.target);
    const Row b = this->targets_.row(second.target);
    std::partial_ordering order = compare_rows(data.points, a, b);
    if (std::is_eq(order)) order = data.constraints.compare(a, b);
    return std::is_eq(order) ? a < b : std::is_lt(order);
  }

  const IsEligible& is_eligible_;
  // Reduced distances that are a few roundings apart can have the same square root.
  const double tie_margin_ = this->search_.keys_are_reduced() ? 1 + 0x1p-50 : 1;
  std::array<Match, leaf_capacity> matches_;
};

}  // namespace dbscan::detail
