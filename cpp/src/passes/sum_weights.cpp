#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <vector>

#include "passes/core_points.hpp"
#include "passes/exact_sum.hpp"
#include "search/search.hpp"

namespace dbscan::detail {
namespace {

/// The weights of one sign in a node.
struct Share {
  double magnitude;
  Mask slots;  // For a leaf.
};

/// The weights in the order of the tree, and each node's total of either sign.
struct Weights {
  Weights(const Index& index, Team& team)
      : values(index.tree.size()), gains(index.tree.node_count()), losses(index.tree.node_count()) {
    const Tree& tree = index.tree;
    std::atomic<bool> whole = true;
    tree.bottom_up(
        team,
        [&](NodeId leaf) {
          double* weights = &values[tree[leaf].first];
          std::ranges::transform(tree.rows(leaf), weights,
                                 [&](Row row) { return index.data.weights[row]; });
          Share gain{};
          Share loss{};
          for (unsigned slot = 0; slot < tree[leaf].size; ++slot) {
            const double weight = weights[slot];
            gain = {gain.magnitude + larger(weight, 0.0), gain.slots | (Mask{weight > 0} << slot)};
            loss = {loss.magnitude + larger(-weight, 0.0), loss.slots | (Mask{weight < 0} << slot)};
            if (whole.load(std::memory_order_relaxed) && weight != std::rint(weight)) whole = false;
          }
          gains[leaf] = gain;
          losses[leaf] = loss;
        },
        [&](NodeId node, NodeId left, NodeId right) {
          gains[node] = {gains[left].magnitude + gains[right].magnitude, 0};
          losses[node] = {losses[left].magnitude + losses[right].magnitude, 0};
        });
    const bool exact = whole && gains[0].magnitude + losses[0].magnitude < 0x1p52;
    error = exact ? 0 : static_cast<double>(tree.size() + 4) * 0x1p-52;
  }

  Buffer<double> values;
  Buffer<Share> gains;
  Buffer<Share> losses;
  /// A sum of n terms of one sign, in any order, is off by less than n 2^-53 of itself. This has
  /// room for the comparisons' own rounding. Small whole numbers are not rounded at all.
  double error;
};

using Sums = std::array<double, leaf_capacity>;

/// Sums the magnitudes of the neighbours' weights of one sign, each row until it has `enough`.
class OneSignSum : Search<OneSignSum> {
 public:
  OneSignSum(Origin& origin, const Weights& weights, const Buffer<Share>& shares,
             const Sums& enough)
      : Search(origin),
        weights_(weights),
        shares_(shares),
        enough_(enough),
        open_(targets_.slots(leaf_)) {}

  Sums run() {
    if (shares_[0].magnitude > 0) search_all(open_);
    return sums_;
  }

 private:
  friend Search;

  [[nodiscard]] Mask wanted(NodeId node) const { return shares_[node].magnitude > 0 ? open_ : 0; }

  Mask engulf(NodeId node, Mask rows) {
    open_ &= ~slots_where(rows, [&](unsigned row) {
      return (sums_[row] += shares_[node].magnitude) >= enough_[row];
    });
    return rows;
  }

  void meet(NodeId other, Mask rows) {
    const Mask columns = shares_[other].slots;
    const double* weights = &weights_.values[targets_[other].first];
    if (2 * count(columns) < count(rows)) return meet_few(other, rows, columns, weights);
    compare(rows, other, columns);
    open_ &= ~slots_where(tile_.hit, [&](unsigned row) {
      double sum = sums_[row];
      for (Mask sure = tile_.sure[row]; sure != 0 && sum < enough_[row];)
        sum += std::abs(weights[pop(sure)]);
      for (Mask close = tile_.near[row] ^ tile_.sure[row]; close != 0 && sum < enough_[row];) {
        const unsigned column = pop(close);
        if (holds(row, other, column)) sum += std::abs(weights[column]);
      }
      return (sums_[row] = sum) >= enough_[row];
    });
  }

  /// A tile costs by its rows, so where few points have this sign, they are the rows.
  void meet_few(NodeId other, Mask ours, Mask theirs, const double* weights) {
    neighbours_.compare(other, theirs, leaf_, ours, tile_);
    for_slots(tile_.hit, [&](unsigned giver) {
      for_slots(tile_.near[giver], [&](unsigned row) {
        if ((tile_.sure[giver] & bit(row)) == 0 &&
            !neighbours_.confirm(first_ + row, targets_[other].first + giver))
          return;
        sums_[row] += std::abs(weights[giver]);
        if (sums_[row] >= enough_[row]) open_ &= ~bit(row);
      });
    });
  }

  const Weights& weights_;
  const Buffer<Share>& shares_;
  const Sums& enough_;
  Mask open_;
  Sums sums_{};
};

/// Settles the rows whose rounded sums are too close to call.
class ExactWeightSum : Search<ExactWeightSum> {
 public:
  ExactWeightSum(Origin& origin, const Weights& weights, Mask rows)
      : Search(origin), weights_(weights), rows_(rows), sums_(count(rows)) {}

  Mask reaching(std::int64_t min_pts) {
    search_all(rows_);
    return slots_where(rows_, [&](unsigned row) { return sum_of(row).reaches(min_pts); });
  }

 private:
  friend Search;

  ExactSum& sum_of(unsigned row) { return sums_[count(rows_ & (bit(row) - 1))]; }
  [[nodiscard]] Mask wanted(NodeId /*node*/) const { return rows_; }

  Mask engulf(NodeId node, Mask rows) {
    checkpoint();
    ExactSum total;
    for (Position i = 0; i < targets_[node].size; ++i)
      total.add(weights_.values[targets_[node].first + i]);
    for_slots(rows, [&](unsigned row) { sum_of(row).add(total); });
    return rows;
  }

  void meet(NodeId other, Mask rows) {
    compare(rows, other, targets_.slots(other));
    for_slots(tile_.hit, [&](unsigned row) {
      ExactSum& sum = sum_of(row);
      for_slots(tile_.near[row], [&](unsigned column) {
        if (holds(row, other, column)) sum.add(weights_.values[targets_[other].first + column]);
      });
    });
  }

  const Weights& weights_;
  Mask rows_;
  std::vector<ExactSum> sums_;
};

}  // namespace

// The negative weights go first, in full. After them a sum only grows, so it may stop early.
CorePoints sum_weights(const Neighbours& neighbours, std::int64_t min_pts, Team& team) {
  const Tree& tree = neighbours.targets().tree;
  const double end = team.hold_progress();
  const Weights weights(neighbours.targets(), team);
  const auto goal = static_cast<double>(min_pts);
  Sums endless;
  endless.fill(HUGE_VAL);

  CorePoints points(tree);
  team.next_loop_ends_at(end);
  search_from_leaves(neighbours, team, [&](Origin& origin) {
    const NodeId leaf = origin.leaf;
    const Sums losses = OneSignSum(origin, weights, weights.losses, endless).run();
    Sums enough;
    std::ranges::transform(losses, enough.begin(),
                           [&](double loss) { return (goal + loss) * (1 + (2 * weights.error)); });
    const Sums gains = OneSignSum(origin, weights, weights.gains, enough).run();

    // Sums that overflowed are close calls too.
    const Mask all = tree.slots(leaf);
    Mask core = slots_where(
        all, [&](unsigned row) { return gains[row] >= enough[row] && enough[row] < 0x1p1000; });
    const Mask close = slots_where(all & ~core, [&](unsigned row) {
      return !(gains[row] * (1 + (2 * weights.error)) < goal + losses[row] &&
               gains[row] < 0x1p1000);
    });
    if (close != 0) core |= ExactWeightSum(origin, weights, close).reaching(min_pts);
    points.core[leaf] = core;
    points.fringe[leaf] = {all & ~core};
  });
  return points;
}

}  // namespace dbscan::detail
