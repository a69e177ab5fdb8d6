#include "passes/core_points.hpp"

#include <array>

#include "search/search.hpp"

namespace dbscan::detail {
namespace {

// Below this, stopping early saves more than meeting each pair once does.
constexpr std::size_t least_pair_dims = 11;

class OutwardCount : Search<OutwardCount> {
 public:
  OutwardCount(Origin& origin, std::int64_t min_pts)
      : Search(origin), min_pts_(min_pts), open_(targets_.slots(leaf_)) {}

  void run(CorePoints& points) {
    if (const auto clique = origin_.clique()) {
      engulf(*clique, open_);
      search_round(*clique, open_);
    } else {
      search_all(open_);
    }
    points.core[leaf_] = targets_.slots(leaf_) & ~open_;
    Fringe fringe{slots_where(open_, [&](unsigned row) { return found_[row] > 1; })};
    if (fringe.rows != 0 && noted_ < notes_.size()) {
      std::size_t kept = 0;
      for (std::size_t i = 0; i < noted_; ++i) {
        notes_[kept] = notes_[i];
        kept += (notes_[i].rows & fringe.rows) != 0 ? 1 : 0;
      }
      for (std::size_t i = 0; i < kept && kept <= fringe.nodes.size(); ++i)
        fringe.nodes[i] = notes_[i].node;
    }
    points.fringe[leaf_] = fringe;
  }

 private:
  friend Search;

  [[nodiscard]] Mask wanted(NodeId /*node*/) const { return open_; }

  Mask engulf(NodeId node, Mask rows) {
    const Position size = targets_[node].size;
    open_ &= size >= min_pts_ ? ~rows : ~slots_where(rows, [&](unsigned row) {
      return (found_[row] += size) >= min_pts_;
    });
    note(node, rows);
    return rows;
  }

  void meet(NodeId other, Mask rows) {
    compare(rows, other, targets_.slots(other));
    open_ &= ~slots_where(tile_.hit, [&](unsigned row) {
      Position found = found_[row] + count(tile_.sure[row]);
      for (Mask close = tile_.near[row] ^ tile_.sure[row]; close != 0 && found < min_pts_;) {
        found += holds(row, other, pop(close)) ? 1 : 0;
      }
      return (found_[row] = found) >= min_pts_;
    });
    note(other, tile_.hit);
  }

  void note(NodeId node, Mask rows) {
    if (noted_ == notes_.size()) return;
    notes_[noted_] = {rows, node};
    noted_ += (rows & open_) != 0 ? 1 : 0;
  }

  /// A node where some open rows have neighbours.
  struct Note {
    Mask rows;
    NodeId node;
  };

  std::int64_t min_pts_;
  Mask open_;  // The rows that are not yet known to be core.
  std::array<Position, leaf_capacity> found_{};
  std::array<Note, 32> notes_;
  std::size_t noted_ = 0;
};

/// Each leaf searches outward until its own points have enough neighbours.
CorePoints count_outward(const Neighbours& neighbours, std::int64_t min_pts, Team& team) {
  CorePoints points(neighbours.targets().tree);
  search_from_leaves(neighbours, team,
                     [&](Origin& origin) { OutwardCount(origin, min_pts).run(points); });
  return points;
}

}  // namespace

CorePoints find_core_points(const Neighbours& neighbours, std::int64_t min_pts, Team& team) {
  const Index& index = neighbours.targets();
  if (index.data.weights != nullptr) return sum_weights(neighbours, min_pts, team);
  const auto n = static_cast<std::int64_t>(index.tree.size());
  if (min_pts == 1 || min_pts > n) {
    CorePoints points(index.tree);
    index.tree.for_leaves(team, [&](NodeId leaf) {
      points.core[leaf] = min_pts == 1 ? index.tree.slots(leaf) : 0;
      points.fringe[leaf] = {};
    });
    return points;
  }
  return index.data.dims() >= least_pair_dims ? count_pairs(neighbours, min_pts, team)
                                              : count_outward(neighbours, min_pts, team);
}

}  // namespace dbscan::detail
