#pragma once

#include "search/origin.hpp"

namespace dbscan::detail {

/// One leaf's walk through the target tree. `Pass` derives from it, and says what to do:
///
///   Mask wanted(NodeId node)              the rows that still care about the node
///   Mask engulf(NodeId node, Mask rows)   these rows reach all of it; returns those it settled
///   void meet(NodeId other, Mask rows)    these rows may have neighbours in that leaf
///   void leave(NodeId node)               optional: both children of the node have been walked
template <class Pass>
class Search {
 protected:
  explicit Search(Origin& origin)
      : origin_(origin),
        neighbours_(origin.neighbours),
        targets_(neighbours_.targets().tree),
        leaf_(origin.leaf),
        first_(neighbours_.queries().tree[leaf_].first) {}

  /// Walks all targets. If the leaf is one of them it starts there and works outward, because the
  /// nearest points settle most questions. `open` is the rows to walk with, and may shrink.
  void search_all(const Mask& open) {
    if (&neighbours_.queries() != &neighbours_.targets()) {
      const NodeId root = 0;
      for (const NodeId lead : origin_.leads().value_or(std::span(&root, 1)))
        descend(lead, open, false);
      return;
    }
    descend(leaf_, open, false);
    search_round(leaf_, open);
  }

  /// Walks outward from `start`, which is the leaf or its clique, and leaves that out.
  void search_round(NodeId start, const Mask& open) {
    if (open == 0) return;
    const Surroundings around = surroundings();
    for (NodeId node = start; node != around.home && open != 0; node = targets_[node].parent) {
      Tree::is_left(node) ? descend(node + 1, open, false) : descend(node - 1, open, true);
    }
    for (std::size_t i = 0; i < around.later.size() && open != 0; ++i)
      descend(around.later[i], open, false);
    for (std::size_t i = around.earlier.size(); i-- > 0 && open != 0;)
      descend(around.earlier[i], open, true);
  }

  /// Walks only what follows `start`, the leaf or its clique, so that each pair of leaves meets
  /// once.
  void search_later(Mask rows, NodeId start) {
    const Surroundings around = surroundings();
    for (NodeId node = start; node != around.home; node = targets_[node].parent) {
      if (Tree::is_left(node)) descend(node + 1, rows, false);
    }
    for (const NodeId lead : around.later) descend(lead, rows, false);
  }

  /// Walks one node.
  void search_in(NodeId node, Mask rows) { descend(node, rows, false); }

  /// Fills `tile_` for some of this leaf's rows.
  void compare(Mask rows, NodeId other, Mask columns) {
    neighbours_.compare(leaf_, rows, other, columns, tile_);
  }

  /// Whether a column in `tile_.near[row]` is a neighbour. Only close calls cost anything.
  [[nodiscard]] bool holds(unsigned row, NodeId other, unsigned column) const {
    return (tile_.sure[row] & bit(column)) != 0 ||
           neighbours_.confirm(first_ + row, targets_[other].first + column);
  }

  void leave(NodeId /*node*/) {}

  /// Which child of a fork to walk first. A pass may know better than the side that it came from.
  static bool right_first(NodeId /*node*/, Mask /*rows*/, bool from_right) { return from_right; }

  /// Whether the right child of a fork is nearer than the left to the first of `rows`.
  [[nodiscard]] bool right_is_nearer(NodeId node, Mask rows) const {
    const NodeId left = targets_[node].children;
    return neighbours_.gap(leaf_, lowest(rows), left + 1) <
           neighbours_.gap(leaf_, lowest(rows), left);
  }

  void checkpoint() { origin_.team.checkpoint(); }

  Origin& origin_;
  const Neighbours& neighbours_;
  const Tree& targets_;
  NodeId leaf_;
  Position first_;
  Tile tile_;

 private:
  /// All neighbours are in `home`, which holds the leaf, or in the nodes on either side of it. It
  /// holds the leaf's clique too, since no survey opens a node as small as that.
  struct Surroundings {
    std::span<const NodeId> earlier;
    NodeId home = 0;
    std::span<const NodeId> later;
  };

  Surroundings surroundings() {
    const auto leads = origin_.leads();
    if (!leads) return {};
    std::size_t home = 0;
    for (const NodeId lead : leads->subspan(1)) home += targets_[lead].first <= first_ ? 1 : 0;
    return {leads->first(home), (*leads)[home], leads->subspan(home + 1)};
  }

  void descend(NodeId node, Mask rows, bool from_right) {
    auto& pass = static_cast<Pass&>(*this);
    rows &= pass.wanted(node);
    if (rows == 0) return;
    const Contact contact = neighbours_.probe(leaf_, rows, node);
    rows = contact.all == 0 ? contact.some : contact.some & ~pass.engulf(node, contact.all);
    if (rows == 0) return;

    const NodeId children = targets_[node].children;
    if (children == 0) {
      pass.meet(node, rows);
      // One meeting of wide leaves can be thousands of long formulas.
      effort_ += 32 + neighbours_.targets().data.dims();
      if (effort_ >= 1024) {
        effort_ = 0;
        checkpoint();
      }
      return;
    }
    const bool right_first = pass.right_first(node, rows, from_right);
    descend(right_first ? children + 1 : children, rows, from_right);
    descend(right_first ? children : children + 1, rows, from_right);
    pass.leave(node);
  }

  std::size_t effort_ = 0;  // Since the last checkpoint.
};

}  // namespace dbscan::detail
