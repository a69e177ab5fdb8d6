#include <array>
#include <atomic>

#include "dbscan/core_points.hpp"
#include "search/range_walk.hpp"

namespace dbscan::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// The counts that all threads add to. A point leaves `open` only when it truly is core, and no
/// pair is counted twice. So a thread that reads a stale `open` loses time, and changes no result.
struct SharedCounts {
  SharedCounts(const Tree& tree, std::int64_t needed, Team& team)
      : min_pts(needed), found(tree.size()), bins(tree.size()), open(tree.node_count()) {
    tree.bottom_up(
        team,
        [&](NodeId leaf) {
          for (Position i = tree[leaf].first; i < tree[leaf].first + tree[leaf].size; ++i) {
            found[i].store(0, relaxed);
            bins[i].store(0, relaxed);
          }
          open[leaf].store(tree.slots(leaf), relaxed);
        },
        [&](NodeId node, NodeId, NodeId) { open[node].store(1, relaxed); });
  }

  std::int64_t min_pts;
  Buffer<std::atomic<Position>> found;  // By position, the neighbours found so far.
  Buffer<std::atomic<Mask>> bins;       // By position, the bins where those neighbours lie.
  /// For a leaf, the points not yet known to be core. For an inner node, whether there may be any.
  Buffer<std::atomic<Mask>> open;
};

/// Compares one leaf with itself and with later leaves, and adds each pair to the counts of both.
class PairCount : public RangeWalk<PairCount> {
  friend Walk;

 public:
  PairCount(QueryLeaf& query, SharedCounts& counts)
      : RangeWalk(query), counts_(counts), bins_(targets_.size()) {}

  void count_within() { count_for(leaf_, open(leaf_), leaf_, targets_.slots(leaf_), 0); }
  void count_later() { search_later(leaf_, targets_.slots(leaf_)); }

 private:
  [[nodiscard]] Mask open(NodeId node) const { return counts_.open[node].load(relaxed); }
  [[nodiscard]] Mask active_rows(NodeId node) const {
    return open(node) != 0 ? ~Mask{0} : open(leaf_);
  }

  // The walk goes on into an inner node that has open points, because they need counting too.
  Mask on_contained(NodeId node, Mask rows) {
    const Mask theirs = open(node);
    if (theirs != 0 && !targets_.is_leaf(node)) return 0;
    for_slots(rows & open(leaf_),
              [&](unsigned row) { add(leaf_, row, targets_[node].size, node); });
    for_slots(theirs, [&](unsigned column) { add(node, column, count(rows), leaf_); });
    return rows;
  }

  // A tile costs in proportion to its rows. So if few points of either leaf are still open, two
  // small tiles, with those points as their rows, cost less than one large tile.
  void on_leaf(NodeId other, Mask rows) {
    const Mask ours = rows & open(leaf_);
    const Mask theirs = open(other);
    if (count(ours) + count(theirs) >= count(rows)) {
      return count_for(leaf_, rows, other, targets_.slots(other), theirs);
    }
    count_for(leaf_, ours, other, targets_.slots(other), theirs);
    count_for(other, theirs, leaf_, rows & ~ours, 0);
  }

  void after_children(NodeId node) {
    const NodeId left = targets_[node].children;
    if ((open(left) | open(left + 1)) == 0 && open(node) != 0) counts_.open[node].store(0, relaxed);
  }

  /// Compares a tile. Each pair of neighbours counts for its row if that is open, and for its
  /// column if that is in `credited`. A close call is settled only if one of the two needs it.
  void count_for(NodeId leaf, Mask rows, NodeId other, Mask columns, Mask credited) {
    tests_.compare(leaf, rows, other, columns, tile_);
    if (tile_.hit == 0) return;
    const Mask open_rows = open(leaf);
    std::array<std::uint8_t, leaf_capacity> gains{};
    Mask gainers = 0;
    for_slots(tile_.hit, [&](unsigned row) {
      const Position point = targets_[leaf].first + row;
      const std::int64_t lacking =
          (open_rows & bit(row)) != 0 ? counts_.min_pts - counts_.found[point].load(relaxed) : 0;
      Mask found = tile_.sure[row];
      for_slots(tile_.near[row] ^ found, [&](unsigned column) {
        const bool matters = count(found) < lacking || (credited & bit(column)) != 0;
        if (matters && neighbours_.confirm(point, targets_[other].first + column)) {
          found |= bit(column);
        }
      });
      if (lacking > 0 && found != 0) add(leaf, row, count(found), other);
      gainers |= found & credited;
      for_slots(found & credited, [&](unsigned column) {
        if (++gains[column] >= counts_.min_pts) credited &= ~bit(column);
      });
    });
    for_slots(gainers, [&](unsigned column) { add(other, column, gains[column], leaf); });
  }

  /// Gives a point `more` neighbours, which all lie in the node `source`.
  void add(NodeId leaf, unsigned slot, Position more, NodeId source) {
    const Position position = targets_[leaf].first + slot;
    const Mask bins = bins_.of(targets_[source]);
    if (counts_.found[position].fetch_add(more, relaxed) + more >= counts_.min_pts) {
      counts_.open[leaf].fetch_and(~bit(slot), relaxed);
    } else if ((bins & ~counts_.bins[position].load(relaxed)) != 0) {
      counts_.bins[position].fetch_or(bins, relaxed);
    }
  }

  SharedCounts& counts_;
  PositionBins bins_;
};

}  // namespace

CorePoints count_pairs(const Neighbours& neighbours, std::int64_t min_pts, Team& team) {
  const Tree& tree = neighbours.targets().tree();
  SharedCounts counts(tree, min_pts, team);
  search_from_leaves(neighbours, team,
                     [&](QueryLeaf& query) { PairCount(query, counts).count_within(); });
  search_later_leaves(neighbours, team,
                      [&](QueryLeaf& query) { PairCount(query, counts).count_later(); });

  CorePoints points(tree);
  tree.for_leaves(team, [&](NodeId leaf) {
    const Mask open = counts.open[leaf];
    points.core[leaf] = tree.slots(leaf) & ~open;
    points.border_candidates[leaf] = {
        slots_where(open, [&](unsigned slot) { return counts.found[tree[leaf].first + slot] > 1; }),
        {},
        &counts.bins[tree[leaf].first]};
  });
  points.bins = std::move(counts.bins);
  return points;
}

}  // namespace dbscan::detail
