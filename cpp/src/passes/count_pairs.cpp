#include <array>
#include <atomic>

#include "passes/core_points.hpp"
#include "search/search.hpp"

namespace dbscan::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// The counts that all threads add to. A point closes only when it truly is core, and no pair is
/// counted twice, so a stale view of `open` costs time and changes nothing.
struct Tally {
  Tally(const Tree& tree, std::int64_t needed, Team& team)
      : min_pts(needed), found(tree.size()), zones(tree.size()), open(tree.node_count()) {
    tree.bottom_up(
        team,
        [&](NodeId leaf) {
          for (Position i = tree[leaf].first; i < tree[leaf].first + tree[leaf].size; ++i) {
            found[i].store(0, relaxed);
            zones[i].store(0, relaxed);
          }
          open[leaf].store(tree.slots(leaf), relaxed);
        },
        [&](NodeId node, NodeId, NodeId) { open[node].store(1, relaxed); });
  }

  std::int64_t min_pts;
  Buffer<std::atomic<Position>> found;
  Buffer<std::atomic<Mask>> zones;  // Where they were found.
  /// For a leaf, the points not yet known to be core. For a fork, whether there may be any.
  Buffer<std::atomic<Mask>> open;
};

class PairCount : Search<PairCount> {
 public:
  PairCount(Origin& origin, Tally& tally)
      : Search(origin), tally_(tally), zones_(targets_.size()) {}

  void count_within() { count_for(leaf_, open(leaf_), leaf_, targets_.slots(leaf_), 0); }
  void count_later() { search_later(targets_.slots(leaf_), leaf_); }

 private:
  friend Search;

  [[nodiscard]] Mask open(NodeId node) const { return tally_.open[node].load(relaxed); }
  [[nodiscard]] Mask wanted(NodeId node) const { return open(node) != 0 ? ~Mask{0} : open(leaf_); }

  Mask engulf(NodeId node, Mask rows) {
    const Mask theirs = open(node);
    if (theirs != 0 && !targets_.is_leaf(node)) return 0;
    for_slots(rows & open(leaf_),
              [&](unsigned row) { add(leaf_, row, targets_[node].size, node); });
    for_slots(theirs, [&](unsigned column) { add(node, column, count(rows), leaf_); });
    return rows;
  }

  // A tile costs by its rows, so where few points are open, they are the rows.
  void meet(NodeId other, Mask rows) {
    const Mask ours = rows & open(leaf_);
    const Mask theirs = open(other);
    if (count(ours) + count(theirs) >= count(rows)) {
      return count_for(leaf_, rows, other, targets_.slots(other), theirs);
    }
    count_for(leaf_, ours, other, targets_.slots(other), theirs);
    count_for(other, theirs, leaf_, rows & ~ours, 0);
  }

  void leave(NodeId node) {
    const NodeId left = targets_[node].children;
    if ((open(left) | open(left + 1)) == 0 && open(node) != 0) tally_.open[node].store(0, relaxed);
  }

  /// Counts the pairs of a tile for its open rows, and for the columns in `credited`.
  void count_for(NodeId leaf, Mask rows, NodeId other, Mask columns, Mask credited) {
    neighbours_.compare(leaf, rows, other, columns, tile_);
    if (tile_.hit == 0) return;
    const Mask open_rows = open(leaf);
    std::array<std::uint8_t, leaf_capacity> gains{};
    Mask gainers = 0;
    for_slots(tile_.hit, [&](unsigned row) {
      const Position query = targets_[leaf].first + row;
      const std::int64_t lacking =
          (open_rows & bit(row)) != 0 ? tally_.min_pts - tally_.found[query].load(relaxed) : 0;
      Mask found = tile_.sure[row];
      for_slots(tile_.near[row] ^ found, [&](unsigned column) {
        const bool matters = count(found) < lacking || (credited & bit(column)) != 0;
        if (matters && neighbours_.confirm(query, targets_[other].first + column))
          found |= bit(column);
      });
      if (lacking > 0 && found != 0) add(leaf, row, count(found), other);
      gainers |= found & credited;
      for_slots(found & credited, [&](unsigned column) {
        if (++gains[column] >= tally_.min_pts) credited &= ~bit(column);
      });
    });
    for_slots(gainers, [&](unsigned column) { add(other, column, gains[column], leaf); });
  }

  void add(NodeId leaf, unsigned slot, Position more, NodeId source) {
    const Position position = targets_[leaf].first + slot;
    const Mask zones = zones_.of(targets_[source]);
    if (tally_.found[position].fetch_add(more, relaxed) + more >= tally_.min_pts) {
      tally_.open[leaf].fetch_and(~bit(slot), relaxed);
    } else if ((zones & ~tally_.zones[position].load(relaxed)) != 0) {
      tally_.zones[position].fetch_or(zones, relaxed);
    }
  }

  Tally& tally_;
  Zones zones_;
};

}  // namespace

CorePoints count_pairs(const Neighbours& neighbours, std::int64_t min_pts, Team& team) {
  const Tree& tree = neighbours.targets().tree;
  const double end = team.hold_progress();
  Tally tally(tree, min_pts, team);
  search_from_leaves(neighbours, team,
                     [&](Origin& origin) { PairCount(origin, tally).count_within(); });
  team.next_loop_ends_at(end, Team::Pace::rising);
  search_backwards(neighbours, team,
                   [&](Origin& origin) { PairCount(origin, tally).count_later(); });

  CorePoints points(tree);
  tree.for_leaves(team, [&](NodeId leaf) {
    const Mask open = tally.open[leaf];
    points.core[leaf] = tree.slots(leaf) & ~open;
    points.fringe[leaf] = {
        slots_where(open, [&](unsigned slot) { return tally.found[tree[leaf].first + slot] > 1; }),
        {},
        &tally.zones[tree[leaf].first]};
  });
  points.zones = std::move(tally.zones);
  return points;
}

}  // namespace dbscan::detail
