#pragma once

#include <array>

#include "search/nearest_walk.hpp"
#include "search/tie_order.hpp"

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

  /// `winners`, if given, are those of the targets, and only save time.
  ClosestTargets(NearestTests& tests, Team& team, NodeId leaf, Mask rows, double radius,
                 const IsEligible& is_eligible, const TieWinners* winners = nullptr)
      : Base(tests, team, leaf), is_eligible_(is_eligible), winners_(winners) {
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

  /// From far enough away all targets tie, and so do all for a zero row of the cosine. A row that
  /// has met many ties passes over each node that could neither be nearer nor win a tie.
  Mask rows_that_need(NodeId node, Mask rows) {
    return rows & ~slots_where(rows & swamped_, [&](unsigned row) {
             const Match& best = matches_[row];
             return !wins_tie(this->search_.targets(), winners_->of(node), best.target) &&
                    !may_be_nearer(row, node);
           });
  }

  bool may_be_nearer(unsigned row, NodeId node) {
    const NearestSearch& search = this->search_;
    const double key = matches_[row].key;
    if (key <= search.least_key(this->first_ + row)) return false;
    this->filter_.set_limit(row, search.limit_for(just_below(key)));
    const bool reached = this->tests_.test_box(this->leaf_, bit(row), node).some != 0;
    this->filter_.set_limit(row, search.limit_for(bound(row)));
    return reached;
  }

  void collect(unsigned row, NodeId other, Mask columns) {
    Match& best = matches_[row];
    unsigned ties = 0;
    const auto take = [&](unsigned column, double key) {
      const Match match{key, this->targets_[other].first + column};
      if (key * tie_margin_ < best.key || best.target == no_point) {
        best = match;
        return;
      }
      ++ties;
      if (comes_first(match, best)) best = match;
    };
    if (best.target == no_point) columns = likeliest(row, columns);
    this->measure_each(row, other, columns, [](unsigned, double) { return true; }, take);
    if (ties >= many_ties && winners_ != nullptr) swamped_ |= bit(row);
  }

  /// A row with no bound yet is given whole leaves. If its estimates are exact, this finds the
  /// nearest columns without the mispredicted branch that each improvement would cost.
  [[nodiscard]] Mask likeliest(unsigned row, Mask columns) const {
    if (!this->estimates_keys_ || this->filter_.error(row).exact_below < HUGE_VAL) return columns;
    const double* keys = this->estimates(row);
    double least = HUGE_VAL;
    for_slots(columns, [&](unsigned column) { least = smaller(least, keys[column]); });
    least *= tie_margin_;
    return slots_where(columns, [&](unsigned column) { return keys[column] <= least; });
  }

  [[nodiscard]] bool comes_first(const Match& first, const Match& second) const {
    const double distance = this->search_.distance_of(first.key);
    const double other = this->search_.distance_of(second.key);
    return distance != other ? distance < other
                             : wins_tie(this->search_.targets(), first.target, second.target);
  }

  static constexpr unsigned many_ties = 12;  // In one leaf.

  const IsEligible& is_eligible_;
  const TieWinners* winners_;
  Mask swamped_ = 0;  // The rows that have met many ties.
  // Reduced distances that are a few roundings apart can have the same square root.
  const double tie_margin_ = this->search_.keys_are_reduced() ? 1 + 0x1p-50 : 1;
  std::array<Match, leaf_capacity> matches_;
};

}  // namespace dbscan::detail
