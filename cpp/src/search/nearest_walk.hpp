#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "search/nearest_search.hpp"
#include "search/walk.hpp"

namespace dbscan::detail {

/// The walk in which each row looks only as far as could still change its answer. All searches for
/// nearest points use it. `Collector` derives from it, and has:
///
///   Mask candidates(NodeId node)
///       For a leaf, returns the points that may be an answer. For an inner node, whether any may.
///   double bound(unsigned row)
///       Returns the highest key that still matters to the row, or a negative number if none does.
///   void collect(unsigned row, NodeId other, Mask columns)
///       These columns may be within the row's bound. `estimates(row)` and `measure_each` say more.
///
/// It may also replace `rows_that_need`.
template <class Collector>
class NearestWalk : public Walk<NearestWalk<Collector>> {
  using Base = Walk<NearestWalk>;
  friend Base;

 protected:
  NearestWalk(NearestTests& own, Team& team, NodeId leaf)
      : Base(own.tests, team, leaf),
        search_(own.search),
        filter_(*own.filter),
        estimates_keys_(own.estimates_keys) {
    this->tile_.reduced = estimates_;
    filter_.start(leaf);
  }

  /// Walks all targets with these rows, starting at their own leaf if it is one of the targets.
  void search(Mask rows) {
    open_ = rows;
    for_slots(rows, [&](unsigned row) { update_limit(row); });
    if (!this->queries_are_targets()) {
      // In many dimensions the order gains little, and the kernels need many rows at once.
      const bool order_matters = this->tests_.targets().data().dims() <= 8;
      return order_matters ? descend_nearer_first(0, open_) : this->descend(0, open_);
    }
    this->descend(this->leaf_, open_);
    this->ascend(this->leaf_, 0, open_);
  }

  /// Those of `rows` that could find anything in a node that has candidates.
  static Mask rows_that_need(NodeId /*node*/, Mask rows) { return rows; }

  /// For each column that `collect` is given, the filter's estimate of its reduced distance.
  [[nodiscard]] const double* estimates(unsigned row) const { return estimates_[row]; }

  /// Calls `take(column, key)` for the columns that are within the row's bound, which `take` may
  /// lower. The formula is slow, so the likeliest columns go first, and may rule out the rest. A
  /// column is passed over if `matters(column, least)` is false for a lower bound on its key.
  template <class Matters, class Take>
  void measure_each(unsigned row, NodeId other, Mask columns, const Matters& matters,
                    const Take& take) {
    const EstimateError error = filter_.error(row);
    const double exact_below = estimates_keys_ ? error.exact_below : 0;
    std::array<Queued, leaf_capacity> queue;
    auto* end = queue.data();
    for_slots(columns, [&](unsigned column) {
      const double estimate = estimates_[row][column];
      if (estimate >= exact_below) {
        *end++ = {estimate, column};
      } else if (estimate <= collector().bound(row)) {
        take(column, estimate);
      }
    });
    // Most of the queue is never reached, so it is not sorted.
    for (auto* next = queue.data(); next != end; ++next) {
      std::iter_swap(next, std::ranges::min_element(next, end, {}, &Queued::estimate));
      const auto [estimate, column] = *next;
      const double bound = collector().bound(row);
      if (bound < 0 || estimate > error.widen(search_.limit_for(bound))) return;
      if (!matters(column, search_.keys_are_reduced() ? error.narrow(estimate) : 0)) continue;
      const Position target = this->targets_[other].first + column;
      const double key = search_.measure(this->first_ + row, target, bound);
      if (key >= bound) search_.count_close_call(this->first_ + row, target);
      if (key <= bound) take(column, key);
      if (this->tests_.targets().data().dims() > 1024) this->team_.checkpoint();
    }
  }

  const NearestSearch& search_;
  NearestFilter& filter_;
  const bool estimates_keys_;

 private:
  /// A column that waits to be measured. An array of `std::pair` would be zeroed on every call.
  struct Queued {
    double estimate;
    unsigned column;
  };

  Collector& collector() { return static_cast<Collector&>(*this); }

  Mask active_rows(NodeId node) {
    return open_ != 0 && collector().candidates(node) != 0 ? collector().rows_that_need(node, open_)
                                                           : 0;
  }

  /// The child that is nearer to the first of the rows goes first.
  [[nodiscard]] bool right_first(NodeId node, Mask rows, bool /*from_right*/) const {
    const NodeId left = this->targets_[node].children;
    return this->tests_.min_distance(this->leaf_, lowest(rows), left + 1) <
           this->tests_.min_distance(this->leaf_, lowest(rows), left);
  }

  /// New queries that share a leaf may lie far apart, so each goes to its own nearer child first.
  /// In another row's order, it would meet ever nearer points all the way across the tree.
  void descend_nearer_first(NodeId node, Mask rows) {
    const NodeId left = this->targets_[node].children;
    if (left == 0 || (rows & (rows - 1)) == 0) return this->descend(node, rows);
    rows &= active_rows(node);
    if (rows != 0) rows = this->tests_.test_box(this->leaf_, rows, node).some;
    if (rows == 0) return;
    const auto goes_right = [&](unsigned row) { return right_first(node, bit(row), false); };
    // Rows are in the order of their own tree, so if the first and the last agree, most others do.
    const bool first = goes_right(lowest(rows));
    Mask right = first ? rows : 0;
    if (first != goes_right(static_cast<unsigned>(std::bit_width(rows)) - 1))
      right = slots_where(rows, goes_right);
    descend_nearer_first(left, rows & ~right);
    descend_nearer_first(left + 1, rows);
    descend_nearer_first(left, right);
  }

  void on_leaf(NodeId other, Mask rows) {
    this->compare(rows, other, collector().candidates(other));
    for_slots(this->tile_.hit, [&](unsigned row) {
      collector().collect(row, other, this->tile_.near[row]);
      if (collector().bound(row) < bounds_[row]) update_limit(row);
    });
  }

  void update_limit(unsigned row) {
    const double bound = bounds_[row] = collector().bound(row);
    if (bound < 0) {
      open_ &= ~bit(row);
    } else {
      filter_.set_limit(row, search_.limit_for(bound));
    }
  }

  Mask open_ = 0;
  std::array<double, leaf_capacity> bounds_;  // The bounds that the filter's limits were set from.
  TileRow estimates_[leaf_capacity];
};

}  // namespace dbscan::detail
