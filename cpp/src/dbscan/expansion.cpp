#include "dbscan/expansion.hpp"

#include "search/range_walk.hpp"

namespace dbscan::detail {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// Finds the components inside one leaf by breadth-first search, with a mask as the frontier. The
/// largest gives the leaf its representative.
class LeafExpansion : public RangeWalk<LeafExpansion> {
  friend Walk;

 public:
  LeafExpansion(QueryLeaf& query, Mask core, CoreComponents& state)
      : RangeWalk(query), state_(state), unreached_(core) {}

  void run() {
    const Mask core = unreached_;
    if (neighbours_.targets().data().dims() > 32) team_.checkpoint();
    Mask largest = 0;
    Mask first_roots = 0;
    Position representative = no_point;
    const bool is_connected = core != 0 && is_one_component(core);
    while (unreached_ != 0) {
      const Mask component = is_connected ? std::exchange(unreached_, 0) : next_component();
      const Position root = lowest_row(component);
      state_.sets.start(first_, is_connected ? bit(root - first_) : component, root);
      first_roots |= bit(root - first_);
      if (count(component) > count(largest)) {
        largest = component;
        representative = root;
      }
    }
    state_.first_roots[leaf_] = first_roots;
    state_.of_node[leaf_].representative = representative;
    state_.of_node[leaf_].unmerged.store(core & ~largest, relaxed);
  }

 private:
  /// Tries to show that the leaf is connected from its box or from a sample of its rows, which
  /// works where points are dense. If that fails it fills the whole tile. Every row of the tile is
  /// then written, because each point is its own neighbour.
  bool is_one_component(Mask core) {
    if (tests_.is_clique(leaf_) || tests_.test_box(leaf_, core, leaf_).all != 0) return true;
    constexpr Mask every_fourth_slot = 0x1111111111111111U;
    const Mask sample = core & every_fourth_slot;
    compare(sample, leaf_, core);
    Mask reached = bit(lowest(sample != 0 ? sample : core));
    for (int round = 0; round < 2; ++round) {
      for_slots(sample, [&](unsigned row) {
        reached |= (tile_.sure[row] & reached) != 0 ? tile_.sure[row] : 0;
      });
    }
    if (reached == core) return true;
    compare(core & ~sample, leaf_, core);
    return false;
  }

  /// Removes one component from the unreached points, and returns it.
  Mask next_component() {
    const Mask before = unreached_;
    for (Mask frontier = bit(pop_lowest(unreached_)); frontier != 0 && unreached_ != 0;) {
      const unsigned row = pop_lowest(frontier);
      const Mask close = (tile_.near[row] ^ tile_.sure[row]) & unreached_;
      const Mask reached =
          (tile_.sure[row] & unreached_) |
          slots_where(close, [&](unsigned column) { return is_neighbour(row, leaf_, column); });
      frontier |= reached;
      unreached_ &= ~reached;
    }
    return before & ~unreached_;
  }

  /// The position of the point that comes first in the caller's table. It is the component's root.
  [[nodiscard]] Position lowest_row(Mask component) const {
    DBSCAN_ASSERT(component != 0);
    // The row is in the high half, so that one comparison finds both it and its position.
    std::uint64_t least = UINT64_MAX;
    const Row* rows = targets_.rows(leaf_).data();
    for_slots(component, [&](unsigned slot) {
      least = std::min(least, (std::uint64_t{rows[slot]} << 32U) | slot);
    });
    return first_ + static_cast<Position>(least);
  }

  CoreComponents& state_;
  Mask unreached_;
};

/// Works out what is known of an inner node from its children. A clique becomes one component, with
/// no search.
void start_inner_node(const Neighbours& neighbours, NodeId node, CoreComponents& state) {
  const NodeComponent* children = &state.of_node[neighbours.targets().tree()[node].children];
  const auto [representative, other] =
      std::minmax(children[0].representative, children[1].representative);
  const Mask unmerged = children[0].unmerged.load(relaxed) | children[1].unmerged.load(relaxed);
  // `no_point` is the highest position, so the representative is that only if both children's are.
  const bool is_one_component =
      representative == no_point || (unmerged == 0 && neighbours.tests().is_clique(node));
  if (is_one_component && other != no_point) state.sets.join(representative, other);
  state.of_node[node].representative = representative;
  state.of_node[node].unmerged.store(is_one_component ? 0 : 1, relaxed);
}

/// Joins the components of one leaf to those of the leaves to its right. If a subtree is already
/// one component, one pair of neighbours is enough to join it, and if it is this leaf's own
/// component, it is skipped. A point is *merged* once it is known to be joined to its leaf's
/// representative.
class CrossExpansion : public RangeWalk<CrossExpansion> {
  friend Walk;

 public:
  CrossExpansion(QueryLeaf& query, const Buffer<Mask>& core, CoreComponents& state)
      : RangeWalk(query), sets_(state.sets), of_node_(state.of_node), core_(core) {}

  void run() {
    constexpr Position ahead = 4 * leaf_capacity;  // The leaves come from right to left.
    if (first_ >= ahead) sets_.prefetch_from(first_ - ahead);
    if (core_[leaf_] != 0) search_later(query_.clique().value_or(leaf_), core_[leaf_]);
    for (NodeId node = leaf_; Tree::is_left(node);) after_children(node = targets_[node].parent);
  }

 private:
  [[nodiscard]] Position representative(NodeId node) const { return of_node_[node].representative; }
  [[nodiscard]] Mask unmerged(NodeId node) const { return of_node_[node].unmerged.load(relaxed); }
  bool joined(NodeId a, NodeId b) {
    return sets_.root(representative(a)) == sets_.root(representative(b));
  }

  Mask active_rows(NodeId node) {
    if (representative(node) == no_point) return 0;
    return unmerged(node) == 0 && joined(leaf_, node) ? unmerged(leaf_) : ~Mask{0};
  }

  Mask on_contained(NodeId node, Mask rows) {
    if (unmerged(node) != 0) return 0;
    const Mask ours = rows & unmerged(leaf_);
    if (rows != ours) sets_.join(representative(leaf_), representative(node));
    for_slots(ours, [&](unsigned row) { sets_.join(first_ + row, representative(node)); });
    if (ours != 0) note_merged(leaf_);
    return rows;
  }

  void on_leaf(NodeId other, Mask rows) {
    // If there are many rows, try a few first: they will most likely join the two representatives.
    Mask merged = rows & ~unmerged(leaf_);
    bool same = joined(leaf_, other);
    if (!same && count(merged) > 8) {
      Mask sample = 0;
      for (int i = 0; i < 4; ++i) sample |= bit(pop_lowest(merged));
      link(leaf_, sample, other, core_[other]);
      rows &= ~sample;
      same = joined(leaf_, other);
    }
    const Mask theirs = unmerged(other);
    // Once the representatives are joined, our merged points need comparing only with the other
    // leaf's unmerged ones. If those are fewer, they make the cheaper rows for a tile.
    if (same && count(theirs) < count(merged)) {
      link(other, theirs, leaf_, merged);
      rows &= ~merged;
    }
    link(leaf_, rows, other, core_[other]);
  }

  /// Joins every pair of neighbours in a tile. A close call within one component is not worth
  /// settling.
  void link(NodeId leaf, Mask rows, NodeId other, Mask columns) {
    tests_.compare(leaf, rows, other, columns, tile_);
    if (tile_.hit == 0) return;
    const Mask ours = unmerged(leaf);
    const Mask merged = ~unmerged(other);
    const Position first = targets_[other].first;
    Mask done = 0;  // The columns known to be joined to the representative of `leaf`.
    for_slots(tile_.hit, [&](unsigned row) {
      const Position point = targets_[leaf].first + row;
      const bool is_unmerged = (ours & bit(row)) != 0;
      const Position own = is_unmerged ? point : representative(leaf);
      for (Mask near = is_unmerged ? tile_.near[row] : tile_.near[row] & ~done; near != 0;) {
        const unsigned column = pop_lowest(near);
        const bool is_merged = (merged & bit(column)) != 0;
        const Position theirs = is_merged ? representative(other) : first + column;
        if ((tile_.sure[row] & bit(column)) == 0 && sets_.root(own) != sets_.root(theirs) &&
            !neighbours_.confirm(point, first + column)) {
          continue;
        }
        sets_.join(own, theirs);
        const Mask reached = is_merged ? merged : bit(column);
        near &= ~reached;
        if (!is_unmerged) done |= reached;
      }
    });
    note_merged(leaf);
    note_merged(other);
  }

  /// Takes the points that have since been joined to a leaf's representative out of its unmerged
  /// ones.
  void note_merged(NodeId leaf) {
    const Mask candidates = unmerged(leaf);
    if (candidates == 0) return;
    const Position root = sets_.root(representative(leaf));
    const Mask found = slots_where(
        candidates, [&](unsigned slot) { return sets_.root(targets_[leaf].first + slot) == root; });
    if (found != 0) of_node_[leaf].unmerged.fetch_and(~found, relaxed);
  }

  /// An inner node is one component once its children are, and are joined to each other.
  void after_children(NodeId node) {
    const NodeId left = targets_[node].children;
    if (unmerged(node) == 0 || unmerged(left) != 0 || unmerged(left + 1) != 0) return;
    if (representative(left) == no_point || representative(left + 1) == no_point ||
        joined(left, left + 1)) {
      of_node_[node].unmerged.store(0, relaxed);
    }
  }

  UnionFind& sets_;
  Buffer<NodeComponent>& of_node_;
  const Buffer<Mask>& core_;
};

}  // namespace

CoreComponents expand_clusters(const Neighbours& neighbours, const Buffer<Mask>& core, Team& team) {
  const Tree& tree = neighbours.targets().tree();
  DBSCAN_ASSERT(&neighbours.queries() == &neighbours.targets());
  CoreComponents state(tree);
  tree.bottom_up(
      team,
      [&](NodeId leaf) {
        QueryLeaf query(neighbours, team, leaf);
        LeafExpansion(query, core[leaf], state).run();
      },
      [&](NodeId node, NodeId, NodeId) { start_inner_node(neighbours, node, state); });
  search_later_leaves(neighbours, team,
                      [&](QueryLeaf& query) { CrossExpansion(query, core, state).run(); });
  return state;
}

}  // namespace dbscan::detail
