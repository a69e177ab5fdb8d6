#include "passes/expansion.hpp"

#include "search/search.hpp"

namespace dbscan::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// Breadth-first search inside one leaf, with a mask as the front.
class LeafExpansion : Search<LeafExpansion> {
 public:
  LeafExpansion(Origin& origin, Mask core, Expansion& state)
      : Search(origin), state_(state), unreached_(core) {}

  void run() {
    const Mask core = unreached_;
    if (neighbours_.targets().data.dims() > 32) checkpoint();
    Mask largest = 0;
    Mask seeds = 0;
    Position anchor = nowhere;
    const bool compact = core != 0 && is_one_fragment(core);
    while (unreached_ != 0) {
      const Mask fragment = compact ? std::exchange(unreached_, 0) : next_fragment();
      const Position root = lowest_row(fragment);
      state_.sets.start(first_, compact ? bit(root - first_) : fragment, root);
      seeds |= bit(root - first_);
      if (count(fragment) > count(largest)) {
        largest = fragment;
        anchor = root;
      }
    }
    state_.seeds[leaf_] = seeds;
    state_.bonds[leaf_].anchor = anchor;
    state_.bonds[leaf_].strays.store(core & ~largest, relaxed);
  }

 private:
  /// Tries to show that cheaply, as it can where points are dense. If not, fills the tile: every
  /// row is written, since it hits itself.
  bool is_one_fragment(Mask core) {
    if (neighbours_.is_clique(leaf_) || neighbours_.probe(leaf_, core, leaf_).all != 0) return true;
    const Mask scouts = core & 0x1111111111111111U;
    compare(scouts, leaf_, core);
    Mask reached = bit(lowest(scouts != 0 ? scouts : core));
    for (int round = 0; round < 2; ++round) {
      for_slots(scouts, [&](unsigned row) {
        reached |= (tile_.sure[row] & reached) != 0 ? tile_.sure[row] : 0;
      });
    }
    if (reached == core) return true;
    compare(core & ~scouts, leaf_, core);
    return false;
  }

  Mask next_fragment() {
    const Mask before = unreached_;
    for (Mask front = bit(pop(unreached_)); front != 0 && unreached_ != 0;) {
      const unsigned row = pop(front);
      const Mask close = (tile_.near[row] ^ tile_.sure[row]) & unreached_;
      const Mask reached =
          (tile_.sure[row] & unreached_) |
          slots_where(close, [&](unsigned column) { return holds(row, leaf_, column); });
      front |= reached;
      unreached_ &= ~reached;
    }
    return before & ~unreached_;
  }

  [[nodiscard]] Position lowest_row(Mask fragment) const {
    // The row is in the high half, so that one comparison finds both it and its position.
    std::uint64_t least = UINT64_MAX;
    const Row* rows = targets_.rows(leaf_).data();
    for_slots(fragment, [&](unsigned slot) {
      least = std::min(least, (std::uint64_t{rows[slot]} << 32U) | slot);
    });
    return first_ + static_cast<Position>(least);
  }

  Expansion& state_;
  Mask unreached_;
};

/// Sets the bond of a fork from its children's. A clique becomes one set, with no search.
void bond_fork(const Neighbours& neighbours, NodeId node, Expansion& state) {
  const Bond* children = &state.bonds[neighbours.targets().tree[node].children];
  const auto [anchor, other] = std::minmax(children[0].anchor, children[1].anchor);
  const Mask strays = children[0].strays.load(relaxed) | children[1].strays.load(relaxed);
  const bool whole = anchor == nowhere || (strays == 0 && neighbours.is_clique(node));
  if (whole && other != nowhere) state.sets.join(anchor, other);
  state.bonds[node].anchor = anchor;
  state.bonds[node].strays.store(whole ? 0 : 1, relaxed);
}

/// Joins one leaf's fragments to those of later leaves. A subtree that is one cluster already needs
/// one pair at most, and none if it is this leaf's cluster.
class CrossExpansion : Search<CrossExpansion> {
 public:
  CrossExpansion(Origin& origin, const Buffer<Mask>& core, Expansion& state)
      : Search(origin), sets_(state.sets), bonds_(state.bonds), core_(core) {}

  void run() {
    constexpr Position ahead = 4 * leaf_capacity;  // The leaves come from right to left.
    if (first_ >= ahead) sets_.prepare(first_ - ahead);
    if (core_[leaf_] != 0) search_later(core_[leaf_], origin_.clique().value_or(leaf_));
    for (NodeId node = leaf_; Tree::is_left(node);) leave(node = targets_[node].parent);
  }

 private:
  friend Search;

  [[nodiscard]] Position anchor(NodeId node) const { return bonds_[node].anchor; }
  [[nodiscard]] Mask strays(NodeId node) const { return bonds_[node].strays.load(relaxed); }
  bool joined(NodeId a, NodeId b) { return sets_.root(anchor(a)) == sets_.root(anchor(b)); }

  Mask wanted(NodeId node) {
    if (anchor(node) == nowhere) return 0;
    return strays(node) == 0 && joined(leaf_, node) ? strays(leaf_) : ~Mask{0};
  }

  Mask engulf(NodeId node, Mask rows) {
    if (strays(node) != 0) return 0;
    const Mask ours = rows & strays(leaf_);
    if (rows != ours) sets_.join(anchor(leaf_), anchor(node));
    for_slots(ours, [&](unsigned row) { sets_.join(first_ + row, anchor(node)); });
    if (ours != 0) gather(leaf_);
    return rows;
  }

  void meet(NodeId other, Mask rows) {
    // Where there are many rows, a few of them will most likely join the two anchors.
    Mask held = rows & ~strays(leaf_);
    bool same = joined(leaf_, other);
    if (!same && count(held) > 8) {
      Mask scouts = 0;
      for (int i = 0; i < 4; ++i) scouts |= bit(pop(held));
      link(leaf_, scouts, other, core_[other]);
      rows &= ~scouts;
      same = joined(leaf_, other);
    }
    const Mask theirs = strays(other);
    if (same && count(theirs) < count(held)) {
      link(other, theirs, leaf_, held);
      rows &= ~held;
    }
    link(leaf_, rows, other, core_[other]);
  }

  /// Joins every pair of neighbours in a tile. Close calls within one cluster are never settled.
  void link(NodeId leaf, Mask rows, NodeId other, Mask columns) {
    neighbours_.compare(leaf, rows, other, columns, tile_);
    if (tile_.hit == 0) return;
    const Mask ours = strays(leaf);
    const Mask held = ~strays(other);
    const Position first = targets_[other].first;
    Mask done = 0;  // The columns known to be joined to the anchor of `leaf`.
    for_slots(tile_.hit, [&](unsigned row) {
      const Position query = targets_[leaf].first + row;
      const bool stray = (ours & bit(row)) != 0;
      const Position own = stray ? query : anchor(leaf);
      for (Mask near = stray ? tile_.near[row] : tile_.near[row] & ~done; near != 0;) {
        const unsigned column = pop(near);
        const bool anchored = (held & bit(column)) != 0;
        const Position theirs = anchored ? anchor(other) : first + column;
        if ((tile_.sure[row] & bit(column)) == 0 && sets_.root(own) != sets_.root(theirs) &&
            !neighbours_.confirm(query, first + column)) {
          continue;
        }
        sets_.join(own, theirs);
        const Mask reached = anchored ? held : bit(column);
        near &= ~reached;
        if (!stray) done |= reached;
      }
    });
    gather(leaf);
    gather(other);
  }

  /// Notes which strays of a leaf have since been joined to its anchor.
  void gather(NodeId leaf) {
    const Mask candidates = strays(leaf);
    if (candidates == 0) return;
    const Position root = sets_.root(anchor(leaf));
    const Mask found = slots_where(
        candidates, [&](unsigned slot) { return sets_.root(targets_[leaf].first + slot) == root; });
    if (found != 0) bonds_[leaf].strays.fetch_and(~found, relaxed);
  }

  void leave(NodeId node) {
    const NodeId left = targets_[node].children;
    if (strays(node) == 0 || strays(left) != 0 || strays(left + 1) != 0) return;
    if (anchor(left) == nowhere || anchor(left + 1) == nowhere || joined(left, left + 1)) {
      bonds_[node].strays.store(0, relaxed);
    }
  }

  DisjointSets& sets_;
  Buffer<Bond>& bonds_;
  const Buffer<Mask>& core_;
};

}  // namespace

Expansion expand_clusters(const Neighbours& neighbours, const Buffer<Mask>& core, Team& team) {
  const Tree& tree = neighbours.targets().tree;
  Expansion state(tree);
  const double end = team.hold_progress();
  tree.bottom_up(
      team,
      [&](NodeId leaf) {
        Origin origin(neighbours, team, leaf);
        LeafExpansion(origin, core[leaf], state).run();
      },
      [&](NodeId node, NodeId, NodeId) { bond_fork(neighbours, node, state); });
  team.next_loop_ends_at(end,
                         neighbours.targets().sketches ? Team::Pace::rising : Team::Pace::even);
  search_backwards(neighbours, team,
                   [&](Origin& origin) { CrossExpansion(origin, core, state).run(); });
  return state;
}

}  // namespace dbscan::detail
