#include "passes/core_points.hpp"

#include <array>
#include <cstdlib>

#include "search/search.hpp"

namespace dbscan::detail {
namespace {

class OutwardCount : Search<OutwardCount> {
 public:
  OutwardCount(const Neighbours& neighbours, NodeId leaf, std::int64_t min_pts, Team& team)
      : Search(neighbours, leaf, team), min_pts_(min_pts), open_(targets_.slots(leaf)) {}

  void run(CorePoints& points) {
    search_all(open_);
    points.core[leaf_] = targets_.slots(leaf_) & ~open_;
    points.fringe[leaf_] = slots_where(open_, [&](unsigned row) { return found_[row] > 1; });
  }

 private:
  friend Search;

  [[nodiscard]] Mask wanted(NodeId /*node*/) const { return open_; }

  Mask engulf(NodeId node, Mask rows) {
    const Position size = targets_[node].size;
    open_ &= size >= min_pts_ ? ~rows : ~slots_where(rows, [&](unsigned row) {
      return (found_[row] += size) >= min_pts_;
    });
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
  }

  std::int64_t min_pts_;
  Mask open_;  // The rows that are not yet known to be core.
  std::array<Position, leaf_capacity> found_{};
};

}  // namespace

CorePoints count_outward(const Neighbours& neighbours, std::int64_t min_pts, Team& team) {
  const Tree& tree = neighbours.targets().tree;
  CorePoints points(tree);
  tree.for_leaves(team,
                  [&](NodeId leaf) { OutwardCount(neighbours, leaf, min_pts, team).run(points); });
  return points;
}

CorePoints find_core_points(const Neighbours& neighbours, std::int64_t min_pts, Team& team) {
  const Index& index = neighbours.targets();
  if (index.data.weights != nullptr) return sum_weights(neighbours, min_pts, team);
  const auto n = static_cast<std::int64_t>(index.tree.size());
  if (min_pts == 1 || min_pts > n) {
    CorePoints points(index.tree);
    index.tree.for_leaves(team, [&](NodeId leaf) {
      points.core[leaf] = min_pts == 1 ? index.tree.slots(leaf) : 0;
      points.fringe[leaf] = 0;
    });
    return points;
  }
  return index.data.dims() >= (getenv("PAIRS") ? atoi(getenv("PAIRS")) : 12)
             ? count_pairs(neighbours, min_pts, team)
             : count_outward(neighbours, min_pts, team);
}

}  // namespace dbscan::detail
