#pragma once

#include <algorithm>
#include <array>

#include "hierarchy/boruvka.hpp"
#include "search/nearest_walk.hpp"

namespace dbscan::detail {

/// What is known of the outgoing edges of one point, apart from those in the lists of inner
/// neighbours. Components only grow, so a lower bound holds for all later rounds.
struct PointEdges {
  explicit PointEdges(std::size_t points) : lower_bounds(points), targets(points) {}

  Buffer<Rank> lower_bounds;
  Buffer<Position> targets;  // The other end of the lightest edge, whose rank is the lower bound.
};

/// What the searches of one round share.
struct Round {
  const Repeats& repeats;
  const double* core;  // By position, the key of the core distance.
  const NodeLabels& components;
  LightestEdges& lightest;
  PointEdges& known;
  Rank highest;      // Heavier edges are not wanted.
  bool lists_inner;  // Whether every inner edge has been offered from a list.
};

/// Finds the lightest outgoing edges of some points of a leaf, and offers them to their components.
/// A point does not look much further than the lightest edge that its component has been offered.
class EdgeSearch : public NearestWalk<EdgeSearch> {
  friend NearestWalk;

 public:
  /// `shared` is the component of all these rows, or `no_label` if they have several.
  EdgeSearch(const Round& round, NearestTests& tests, Team& team, NodeId leaf, Label shared)
      : NearestWalk(tests, team, leaf),
        round_(round),
        labels_(round.components.of.data()),
        shared_(shared) {}

  /// Returns the rows whose lightest edge was found.
  Mask run(Mask rows) {
    for_slots(rows, [&](unsigned row) { best_[row] = {no_rank, no_point}; });
    search(rows);
    return slots_where(rows, [&](unsigned row) {
      const Rank searched = component_limit(row);
      const bool is_found = best_[row].rank <= searched;
      Rank& lower_bound = round_.known.lower_bounds[first_ + row];
      lower_bound = is_found ? best_[row].rank : std::max(lower_bound, searched + 1);
      if (is_found) round_.known.targets[first_ + row] = best_[row].target;
      return is_found;
    });
  }

 private:
  /// A point looks this much further than it must, because what it then knows often spares it a
  /// search in the next round.
  static constexpr double overshoot = 1.2;

  struct Best {
    Rank rank;
    Position target;
  };

  [[nodiscard]] Rank component_limit(unsigned row) const {
    const Rank lightest = round_.lightest.rank(labels_[first_ + row]);
    if (lightest >= round_.highest) return round_.highest;
    const Rank beyond = inner_rank(weight_of(lightest) * overshoot);
    return std::clamp(beyond, lightest, round_.highest);
  }

  /// The highest rank that still matters to a row.
  [[nodiscard]] Rank limit(unsigned row) const {
    return std::min(best_[row].rank, component_limit(row));
  }

  /// An outer edge of the same weight as an inner one comes after it, so the bound can often stop
  /// short of ties.
  [[nodiscard]] double bound(unsigned row) const {
    const Rank highest = limit(row);
    if (highest < round_.known.lower_bounds[first_ + row]) return -1;
    return weight_of(round_.lists_inner ? std::max<Rank>(highest, 1) - 1 : highest);
  }

  /// Of a mass of repeats, only the lowest row need be a target: its edges come before those of
  /// the others, and the others all join it in the first round of searches.
  [[nodiscard]] Mask candidates(NodeId node) const {
    const LabelRange& labels = round_.components.in[node];
    if (labels.empty() || (labels.is_single() && labels.lowest == shared_)) return 0;
    const Position first = targets_[node].first;
    if (round_.repeats.is_one_point(node) && round_.core[first] == 0 &&
        search_.least_key(first) == 0) {
      return round_.repeats.distinct(node);
    }
    if (!targets_.is_leaf(node)) return all_slots;
    if (shared_ < labels.lowest || shared_ > labels.highest) return targets_.slots(node);
    Mask others = 0;
    for (unsigned slot = 0; slot < targets_[node].size; ++slot) {
      others |= Mask{labels_[first + slot] != shared_} << slot;
    }
    return others;
  }

  void collect(unsigned row, NodeId other, Mask columns) {
    const Position query = first_ + row;
    const Position first = targets_[other].first;
    const Label own = labels_[query];
    const double least_key = search_.keys_are_reduced() ? 0 : search_.least_key(query);
    const auto rank_at = [&](unsigned column, double length) {
      const double core = std::max(round_.core[query], round_.core[first + column]);
      return rank_of(std::max(length, least_key), core);
    };
    // With one end fixed, edges of one rank are in the order of their other rows.
    const auto could_be_best = [&](unsigned column, double least_length) {
      const Rank rank = rank_at(column, least_length);
      return rank == best_[row].rank
                 ? targets_.row(first + column) < targets_.row(best_[row].target)
                 : rank <= limit(row);
    };
    const auto take = [&](unsigned column, double length) {
      if (!could_be_best(column, length)) return;
      const Position target = first + column;
      best_[row] = {rank_at(column, length), target};
      const EdgeRows rows = edge_rows(targets_.row(query), targets_.row(target));
      round_.lightest.offer(own, {best_[row].rank, rows, labels_[target]});
    };

    if (shared_ == no_label) {
      columns = slots_where(columns, [&](unsigned slot) { return labels_[first + slot] != own; });
    }
    columns = slots_where(columns, [&](unsigned column) { return could_be_best(column, 0); });
    if (columns != 0) measure_each(row, other, columns, could_be_best, take);
  }

  const Round& round_;
  const Label* labels_;
  Label shared_;
  std::array<Best, leaf_capacity> best_;
};

}  // namespace dbscan::detail
