#include "passes/borders.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "search/search.hpp"

namespace dbscan::detail {
namespace {

/// Finds the lowest cluster that each row touches, and on request whether it touches another.
class Touch : Search<Touch> {
 public:
  Touch(Origin& origin, const Clusters& clusters, bool find_rivals)
      : Search(origin), clusters_(clusters), find_rivals_(find_rivals) {
    lowest.fill(no_cluster);
  }

  void run(const Fringe& fringe) {
    if (fringe.zones != nullptr) {
      rows_by_zone_.emplace();
      for_slots(fringe.rows, [&](unsigned row) {
        for_slots(fringe.zones[row], [&](unsigned zone) { (*rows_by_zone_)[zone] |= bit(row); });
      });
    }
    if (fringe.nodes[0] == 0) return search_all(fringe.rows);
    for (std::size_t i = 0; i < fringe.nodes.size() && fringe.nodes[i] != 0; ++i)
      search_in(fringe.nodes[i], fringe.rows);
  }

  LeafClusters lowest;
  Mask contested = 0;

 private:
  friend Search;

  [[nodiscard]] bool is_news(unsigned row, const ClusterRange& range) const {
    return range.lowest < lowest[row] || (find_rivals_ && range.highest > lowest[row]);
  }

  void note(unsigned row, const ClusterRange& range) {
    const bool rival =
        range.lowest != range.highest || (lowest[row] != no_cluster && lowest[row] != range.lowest);
    if (find_rivals_ && rival) contested |= bit(row);
    lowest[row] = std::min(lowest[row], range.lowest);
    attached_ |= bit(row);
  }

  [[nodiscard]] Mask wanted(NodeId node) const {
    if (clusters_.in[node].lowest == no_cluster) return 0;
    if (!rows_by_zone_) return ~contested;
    Mask rows = 0;
    for_slots(Zones(targets_.size()).of(targets_[node]),
              [&](unsigned zone) { rows |= (*rows_by_zone_)[zone]; });
    return rows & ~contested;
  }

  Mask engulf(NodeId node, Mask rows) {
    for_slots(rows, [&](unsigned row) { note(row, clusters_.in[node]); });
    return rows;
  }

  void meet(NodeId other, Mask rows) {
    const ClusterRange range = clusters_.in[other];
    rows &= ~slots_where(rows & attached_, [&](unsigned row) { return !is_news(row, range); });
    compare(rows, other, clusters_.core[other]);
    const ClusterId* numbers = &clusters_.of[targets_[other].first];
    for_slots(tile_.hit, [&](unsigned row) {
      for (Mask near = tile_.near[row]; near != 0 && is_news(row, range);) {
        const unsigned column = pop(near);
        const ClusterRange one{numbers[column], numbers[column]};
        if (is_news(row, one) && holds(row, other, column)) note(row, one);
      }
    });
  }

  const Clusters& clusters_;
  bool find_rivals_;
  Mask attached_ = 0;
  std::optional<std::array<Mask, 64>> rows_by_zone_;
};

/// Finds the nearest core point of each row.
class Nearest : Search<Nearest> {
 public:
  Nearest(Origin& origin, const Clusters& clusters) : Search(origin), clusters_(clusters) {}

  void run(Mask rows, LeafClusters& out) {
    rows_ = rows;
    search_all(rows);
    for_slots(rows, [&](unsigned row) { out[row] = clusters_.of[best_[row].position]; });
  }

 private:
  friend Search;

  struct Candidate {
    double distance = HUGE_VAL;
    Position position = 0;
    double longest = HUGE_VAL;  // No point as near as this one is further in the norm.
  };

  [[nodiscard]] Mask wanted(NodeId node) const {
    if (clusters_.in[node].lowest == no_cluster) return 0;
    return slots_where(rows_, [&](unsigned row) {
      return neighbours_.least_length(leaf_, row, node) <= best_[row].longest;
    });
  }

  [[nodiscard]] bool right_first(NodeId node, Mask rows, bool /*from_right*/) const {
    return right_is_nearer(node, rows);
  }

  static Mask engulf(NodeId /*node*/, Mask /*rows*/) { return 0; }

  void meet(NodeId other, Mask rows) {
    compare(rows, other, clusters_.core[other]);
    for_slots(tile_.hit, [&](unsigned row) {
      for_slots(tile_.near[row], [&](unsigned column) {
        if (!holds(row, other, column)) return;
        const Position position = targets_[other].first + column;
        Candidate& best = best_[row];
        const double distance = neighbours_.distance(first_ + row, position, best.distance);
        if (distance < best.distance ||
            (distance == best.distance && comes_first(position, best.position))) {
          best = {distance, position, neighbours_.targets().data.formula->longest(distance)};
        }
      });
    });
  }

  /// By coordinates, then by time. Core points that tie in both are in one cluster.
  [[nodiscard]] bool comes_first(Position a, Position b) const {
    const Dataset& data = neighbours_.targets().data;
    const std::array rows{targets_.row(a), targets_.row(b)};
    if (const auto order = compare_rows(data.points, rows[0], rows[1]); std::is_neq(order))
      return std::is_lt(order);
    if (const auto* times = std::get_if<RealTimes>(&data.times))
      return times->values[rows[0]] < times->values[rows[1]];
    const auto* times = std::get_if<IntegerTimes>(&data.times);
    return times != nullptr && times->values[rows[0]] < times->values[rows[1]];
  }

  const Clusters& clusters_;
  std::array<Candidate, leaf_capacity> best_;
  Mask rows_ = 0;
};

}  // namespace

LeafClusters attach_borders(Origin& origin, const Clusters& clusters, const Fringe& fringe,
                            Border rule) {
  Touch touch(origin, clusters, rule == Border::nearest);
  if (rule != Border::noise && fringe.rows != 0) touch.run(fringe);
  if (touch.contested != 0) Nearest(origin, clusters).run(touch.contested, touch.lowest);
  return touch.lowest;
}

}  // namespace dbscan::detail
