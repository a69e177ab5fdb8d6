#pragma once

#include "search/pair_tests.hpp"

namespace dbscan::detail {

/// The walk of one leaf of queries, the *rows*, through the target tree. `Visitor` derives from it,
/// and says what to do:
///
///   Mask active_rows(NodeId node)
///       Returns the rows that still need anything from the node.
///   void on_leaf(NodeId other, Mask rows)
///       These rows may have neighbours in that leaf.
///
/// It may also replace `on_contained`, `right_first` and `after_children`.
template <class Visitor>
class Walk {
 protected:
  Walk(const PairTests& tests, Team& team, NodeId leaf)
      : tests_(tests),
        team_(team),
        targets_(tests.targets().tree()),
        leaf_(leaf),
        first_(tests.queries().tree()[leaf].first) {
    DBSCAN_ASSERT(tests.queries().tree().is_leaf(leaf));
  }

  /// These rows have the whole node within their radius. Returns those that need not go further.
  static Mask on_contained(NodeId /*node*/, Mask /*rows*/) { return 0; }

  /// Whether to walk the right child of a node before the left one.
  static bool right_first(NodeId /*node*/, Mask /*rows*/, bool from_right) { return from_right; }

  /// Both children of the node have been walked.
  static void after_children(NodeId /*node*/) {}

  [[nodiscard]] bool queries_are_targets() const { return &tests_.queries() == &tests_.targets(); }

  /// Walks the subtree of one node. `from_right` says that the rows lie to its right in the tree.
  void descend(NodeId node, Mask rows, bool from_right = false) {
    auto& visitor = static_cast<Visitor&>(*this);
    rows &= visitor.active_rows(node);
    if (rows == 0) return;
    const BoxOverlap overlap = tests_.test_box(leaf_, rows, node);
    rows =
        overlap.all == 0 ? overlap.some : overlap.some & ~visitor.on_contained(node, overlap.all);
    if (rows == 0) return;

    const NodeId children = targets_[node].children;
    if (children == 0) {
      visitor.on_leaf(node, rows);
      count_effort();
      return;
    }
    const bool right_first = visitor.right_first(node, rows, from_right);
    descend(right_first ? children + 1 : children, rows, from_right);
    descend(right_first ? children : children + 1, rows, from_right);
    visitor.after_children(node);
  }

  /// Walks all of `ancestor` but `start`, from the nearest sibling outward, because the nearest
  /// points settle most questions. `open` holds the rows to walk with, and may shrink meanwhile.
  void ascend(NodeId start, NodeId ancestor, const Mask& open) {
    for (NodeId node = start; node != ancestor && open != 0; node = targets_[node].parent) {
      DBSCAN_ASSERT(node != 0);
      Tree::is_left(node) ? descend(node + 1, open) : descend(node - 1, open, true);
    }
  }

  /// Fills `tile_` for some of this leaf's rows.
  void compare(Mask rows, NodeId other, Mask columns) {
    tests_.compare(leaf_, rows, other, columns, tile_);
  }

  const PairTests& tests_;
  Team& team_;
  const Tree& targets_;
  NodeId leaf_;
  Position first_;
  Tile tile_;

 private:
  /// One tile of wide rows can take thousands of long formulas, so a walk has checkpoints of its
  /// own.
  void count_effort() {
    effort_ += 32 + tests_.targets().data().dims();
    if (effort_ < 1024) return;
    effort_ = 0;
    team_.checkpoint();
  }

  std::size_t effort_ = 0;
};

}  // namespace dbscan::detail
