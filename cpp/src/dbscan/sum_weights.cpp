#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <vector>

#include "base/exact_sum.hpp"
#include "dbscan/core_points.hpp"
#include "search/range_walk.hpp"

namespace dbscan::detail {
namespace {

/// The weights of one sign in a node.
struct NodeWeight {
  double magnitude;
  Mask slots;  // For a leaf, the points that have such a weight.
};

/// The weights in the order of the tree, and each node's total of either sign.
struct Weights {
  Weights(const Index& index, Team& team)
      : values(index.tree().size()),
        positive(index.tree().node_count()),
        negative(index.tree().node_count()) {
    const Tree& tree = index.tree();
    std::atomic<bool> whole = true;
    tree.bottom_up(
        team,
        [&](NodeId leaf) {
          double* weights = &values[tree[leaf].first];
          std::ranges::transform(tree.rows(leaf), weights,
                                 [&](Row row) { return index.data().weights[row]; });
          NodeWeight gain{};
          NodeWeight loss{};
          for (unsigned slot = 0; slot < tree[leaf].size; ++slot) {
            const double weight = weights[slot];
            gain = {gain.magnitude + larger(weight, 0.0), gain.slots | (Mask{weight > 0} << slot)};
            loss = {loss.magnitude + larger(-weight, 0.0), loss.slots | (Mask{weight < 0} << slot)};
            if (whole.load(std::memory_order_relaxed) && weight != std::rint(weight)) whole = false;
          }
          positive[leaf] = gain;
          negative[leaf] = loss;
        },
        [&](NodeId node, NodeId left, NodeId right) {
          positive[node] = {positive[left].magnitude + positive[right].magnitude, 0};
          negative[node] = {negative[left].magnitude + negative[right].magnitude, 0};
        });
    const bool exact = whole && positive[0].magnitude + negative[0].magnitude < 0x1p52;
    error = exact ? 0 : summation_error(tree.size());
  }

  Buffer<double> values;
  Buffer<NodeWeight> positive;
  Buffer<NodeWeight> negative;
  /// The relative error of a sum of weights of one sign. Small whole numbers are not rounded at
  /// all.
  double error;
};

using Sums = std::array<double, leaf_capacity>;

/// Sums the magnitudes of the neighbours' weights of one sign, each row until it has `enough`.
class OneSignSum : public RangeWalk<OneSignSum> {
  friend Walk;

 public:
  OneSignSum(QueryLeaf& query, const Weights& weights, const Buffer<NodeWeight>& totals,
             const Sums& enough)
      : RangeWalk(query),
        weights_(weights),
        totals_(totals),
        enough_(enough),
        open_(targets_.slots(leaf_)) {}

  Sums run() {
    if (totals_[0].magnitude > 0) search_all(open_);
    return sums_;
  }

 private:
  [[nodiscard]] Mask active_rows(NodeId node) const {
    return totals_[node].magnitude > 0 ? open_ : 0;
  }

  Mask on_contained(NodeId node, Mask rows) {
    open_ &= ~slots_where(rows, [&](unsigned row) {
      return (sums_[row] += totals_[node].magnitude) >= enough_[row];
    });
    return rows;
  }

  void on_leaf(NodeId other, Mask rows) {
    const Mask columns = totals_[other].slots;
    const double* weights = &weights_.values[targets_[other].first];
    if (2 * count(columns) < count(rows)) return compare_from_other(other, rows, columns, weights);
    compare(rows, other, columns);
    open_ &= ~slots_where(tile_.hit, [&](unsigned row) {
      double sum = sums_[row];
      for (Mask sure = tile_.sure[row]; sure != 0 && sum < enough_[row];) {
        sum += std::abs(weights[pop_lowest(sure)]);
      }
      for (Mask close = tile_.near[row] ^ tile_.sure[row]; close != 0 && sum < enough_[row];) {
        const unsigned column = pop_lowest(close);
        if (is_neighbour(row, other, column)) sum += std::abs(weights[column]);
      }
      return (sums_[row] = sum) >= enough_[row];
    });
  }

  /// A tile costs in proportion to its rows. So if few points of the other leaf have a weight of
  /// this sign, the tile is turned round to make those points its rows.
  void compare_from_other(NodeId other, Mask ours, Mask theirs, const double* weights) {
    tests_.compare(other, theirs, leaf_, ours, tile_);
    for_slots(tile_.hit, [&](unsigned column) {
      for_slots(tile_.near[column], [&](unsigned row) {
        if ((tile_.sure[column] & bit(row)) == 0 &&
            !neighbours_.confirm(first_ + row, targets_[other].first + column)) {
          return;
        }
        sums_[row] += std::abs(weights[column]);
        if (sums_[row] >= enough_[row]) open_ &= ~bit(row);
      });
    });
  }

  const Weights& weights_;
  const Buffer<NodeWeight>& totals_;
  const Sums& enough_;
  Mask open_;
  Sums sums_{};
};

/// Settles the rows whose rounded sums are too close to call.
class ExactWeightSum : public RangeWalk<ExactWeightSum> {
  friend Walk;

 public:
  ExactWeightSum(QueryLeaf& query, const Weights& weights, Mask rows)
      : RangeWalk(query), weights_(weights), rows_(rows), sums_(count(rows)) {}

  /// The rows whose neighbours weigh at least `min_pts`.
  Mask reaching(std::int64_t min_pts) {
    search_all(rows_);
    return slots_where(rows_, [&](unsigned row) { return sum_of(row).reaches(min_pts); });
  }

 private:
  ExactSum& sum_of(unsigned row) { return sums_[count(rows_ & (bit(row) - 1))]; }
  [[nodiscard]] Mask active_rows(NodeId /*node*/) const { return rows_; }

  Mask on_contained(NodeId node, Mask rows) {
    team_.checkpoint();
    ExactSum total;
    for (Position i = 0; i < targets_[node].size; ++i) {
      total.add(weights_.values[targets_[node].first + i]);
    }
    for_slots(rows, [&](unsigned row) { sum_of(row).add(total); });
    return rows;
  }

  void on_leaf(NodeId other, Mask rows) {
    compare(rows, other, targets_.slots(other));
    for_slots(tile_.hit, [&](unsigned row) {
      ExactSum& sum = sum_of(row);
      for_slots(tile_.near[row], [&](unsigned column) {
        if (is_neighbour(row, other, column)) {
          sum.add(weights_.values[targets_[other].first + column]);
        }
      });
    });
  }

  const Weights& weights_;
  Mask rows_;
  std::vector<ExactSum> sums_;
};

}  // namespace

// All the negative weights are summed first, and raise the goal. The sum of the positive ones then
// only grows, so it can stop as soon as it has reached that goal.
CorePoints sum_weights(const Neighbours& neighbours, std::int64_t min_pts, Team& team) {
  const Tree& tree = neighbours.targets().tree();
  DBSCAN_ASSERT(neighbours.targets().data().weights != nullptr);
  const Weights weights(neighbours.targets(), team);
  Sums no_limit;
  no_limit.fill(HUGE_VAL);

  CorePoints points(tree);
  team.progress().follow_next_loop();
  search_from_leaves(neighbours, team, [&](QueryLeaf& query) {
    const NodeId leaf = query.leaf;
    const Sums negative = OneSignSum(query, weights, weights.negative, no_limit).run();
    Sums enough;
    const auto goal = [&](std::size_t row) {
      return RoundedGoal(static_cast<double>(min_pts) + negative[row], weights.error);
    };
    for (std::size_t row = 0; row < enough.size(); ++row) enough[row] = goal(row).enough();
    const Sums positive = OneSignSum(query, weights, weights.positive, enough).run();

    const Mask all = tree.slots(leaf);
    Mask core =
        slots_where(all, [&](unsigned row) { return goal(row).is_surely_reached(positive[row]); });
    const Mask close = slots_where(
        all & ~core, [&](unsigned row) { return !goal(row).is_surely_missed(positive[row]); });
    if (close != 0) core |= ExactWeightSum(query, weights, close).reaching(min_pts);
    points.core[leaf] = core;
    points.border_candidates[leaf] = {all & ~core};
  });
  return points;
}

}  // namespace dbscan::detail
