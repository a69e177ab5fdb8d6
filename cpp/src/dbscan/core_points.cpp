#include "dbscan/core_points.hpp"

#include <array>

#include "search/range_walk.hpp"

namespace dbscan::detail {
namespace {

/// Counts the neighbours of each point of a leaf, and stops for a point as soon as it has enough.
class OutwardCount : public RangeWalk<OutwardCount> {
  friend Walk;

 public:
  OutwardCount(QueryLeaf& query, std::int64_t min_pts)
      : RangeWalk(query), min_pts_(min_pts), open_(targets_.slots(leaf_)) {}

  void run(CorePoints& points) {
    if (const auto clique = query_.clique()) {
      on_contained(*clique, open_);
      search_around(*clique, open_);
    } else {
      search_all(open_);
    }
    points.core[leaf_] = targets_.slots(leaf_) & ~open_;
    points.border_candidates[leaf_] = border_candidates();
  }

 private:
  /// The rows that are not core but have a neighbour besides themselves. If few nodes hold all
  /// those neighbours, it lists the nodes too.
  BorderCandidates border_candidates() {
    BorderCandidates candidates{slots_where(open_, [&](unsigned row) { return found_[row] > 1; })};
    if (candidates.rows != 0 && visit_count_ < visits_.size()) {
      std::size_t kept = 0;
      for (std::size_t i = 0; i < visit_count_; ++i) {
        visits_[kept] = visits_[i];
        kept += (visits_[i].rows & candidates.rows) != 0 ? 1 : 0;
      }
      for (std::size_t i = 0; i < kept && kept <= candidates.nodes.size(); ++i) {
        candidates.nodes[i] = visits_[i].node;
      }
    }
    return candidates;
  }

  [[nodiscard]] Mask active_rows(NodeId /*node*/) const { return open_; }

  Mask on_contained(NodeId node, Mask rows) {
    const Position size = targets_[node].size;
    open_ &= size >= min_pts_ ? ~rows : ~slots_where(rows, [&](unsigned row) {
      return (found_[row] += size) >= min_pts_;
    });
    record_visit(node, rows);
    return rows;
  }

  void on_leaf(NodeId other, Mask rows) {
    compare(rows, other, targets_.slots(other));
    open_ &= ~slots_where(tile_.hit, [&](unsigned row) {
      Position found = found_[row] + count(tile_.sure[row]);
      for (Mask close = tile_.near[row] ^ tile_.sure[row]; close != 0 && found < min_pts_;) {
        found += is_neighbour(row, other, pop_lowest(close)) ? 1 : 0;
      }
      return (found_[row] = found) >= min_pts_;
    });
    record_visit(other, tile_.hit);
  }

  /// Keeps a visit if any of its rows is still open. A full list means that some may be missing.
  void record_visit(NodeId node, Mask rows) {
    if (visit_count_ == visits_.size()) return;
    visits_[visit_count_] = {rows, node};
    visit_count_ += (rows & open_) != 0 ? 1 : 0;
  }

  /// A node where some open rows have neighbours.
  struct Visit {
    Mask rows;
    NodeId node;
  };

  std::int64_t min_pts_;
  Mask open_;  // The rows that are not yet known to be core.
  std::array<Position, leaf_capacity> found_{};
  std::array<Visit, 32> visits_;
  std::size_t visit_count_ = 0;
};

/// Each leaf searches outward until its own points have enough neighbours.
CorePoints count_outward(const Neighbours& neighbours, std::int64_t min_pts, Team& team) {
  CorePoints points(neighbours.targets().tree());
  team.progress().follow_next_loop();
  search_from_leaves(neighbours, team,
                     [&](QueryLeaf& query) { OutwardCount(query, min_pts).run(points); });
  return points;
}

}  // namespace

CorePoints find_core_points(const Neighbours& neighbours, std::int64_t min_pts, Team& team) {
  const Index& index = neighbours.targets();
  DBSCAN_ASSERT(&neighbours.queries() == &index && min_pts >= 1);
  if (index.data().weights != nullptr) return sum_weights(neighbours, min_pts, team);
  const auto n = static_cast<std::int64_t>(index.tree().size());
  if (min_pts == 1 || min_pts > n) {
    CorePoints points(index.tree());
    index.tree().for_leaves(team, [&](NodeId leaf) {
      points.core[leaf] = min_pts == 1 ? index.tree().slots(leaf) : 0;
      points.border_candidates[leaf] = {};
    });
    return points;
  }
  return boxes_prune_little(index) ? count_pairs(neighbours, min_pts, team)
                                   : count_outward(neighbours, min_pts, team);
}

}  // namespace dbscan::detail
