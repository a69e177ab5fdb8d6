#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "base/assert.hpp"
#include "base/buffer.hpp"
#include "base/node.hpp"
#include "parallel/team.hpp"
#include "table/row_list.hpp"

namespace dbscan::detail {

/// The coordinates on which a tree splits its rows. They decide its speed, never an answer.
class SplitCoordinates {
 public:
  virtual ~SplitCoordinates() = default;
  [[nodiscard]] virtual std::size_t dims() const = 0;
  /// Writes the coordinates of `rows`, each `stride` values after the last.
  virtual void read(std::span<const Row> rows, double* out, std::size_t stride) const = 0;
};

/// The shape of a kd-tree: an order of the rows, halved again and again into leaves. Coordinates
/// and boxes are in `Columns`.
class Tree {
 public:
  /// If `groups` is given, the first splits separate the rows of different groups.
  Tree(RowList rows, const SplitCoordinates& coordinates, const std::int64_t* groups, Team& team);

  /// Gives the rows back, so that another tree can be built on them.
  RowList take_rows() && { return {std::move(order_), size()}; }

  [[nodiscard]] std::size_t size() const { return nodes_[0].size; }
  [[nodiscard]] std::size_t node_count() const { return node_count_; }
  [[nodiscard]] const Node* nodes() const { return nodes_.data(); }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] bool is_leaf(NodeId id) const { return nodes_[id].children == 0; }
  /// The root is node 0, and after it each left child is followed by its right sibling.
  static bool is_left(NodeId id) { return id % 2 == 1; }
  /// All the leaves, from left to right.
  [[nodiscard]] std::span<const NodeId> leaves() const {
    return {leaves_.data(), (node_count_ + 1) / 2};
  }
  [[nodiscard]] Mask slots(NodeId leaf) const { return first_slots(nodes_[leaf].size); }

  [[nodiscard]] Row row(std::size_t position) const { return order_[position]; }
  [[nodiscard]] std::span<const Row> rows(NodeId id) const {
    return {&order_[nodes_[id].first], nodes_[id].size};
  }

  /// The rows to prefetch while `rows`, which are a node's, are being read. They are as many, and
  /// lie a little further on.
  [[nodiscard]] const Row* ahead_of(std::span<const Row> rows) const {
    return rows.data() + std::min<std::size_t>(2 * leaf_capacity, order_.data() + size() -
                                                                      (rows.data() + rows.size()));
  }

  /// An inner node whose left child has no coordinate above any of its right child's on `axis`.
  struct Split {
    NodeId node;
    std::size_t axis;
  };

  /// The splits of that kind in the top levels of the tree.
  [[nodiscard]] std::span<const Split> top_splits() const { return top_splits_; }

  /// Calls `work(leaf)` for each leaf, in parallel.
  template <class Work>
  void for_leaves(Team& team, const Work& work) const {
    for_leaf_runs(
        team, [&](std::span<const NodeId> run) { std::ranges::for_each(run, std::cref(work)); });
  }

  /// Calls `work(leaves)` on runs of adjacent leaves, in parallel. Each run but the last has at
  /// least `shortest` leaves.
  template <class Work>
  void for_leaf_runs(Team& team, const Work& work, std::size_t shortest = 2,
                     Team::Order order = Team::Order::forwards) const {
    DBSCAN_ASSERT(shortest >= 1 && shortest <= 32);
    team.for_ranges(
        leaves().size(),
        std::clamp<std::size_t>(leaves().size() / (64 * team.size()),
                                team.size() > 1 ? shortest : 32, 256),
        [&](std::size_t first, std::size_t last) { work(leaves().subspan(first, last - first)); },
        order);
  }

  /// Calls `at_leaf(leaf)` or `at_inner_node(node, left, right)` for each node, after its children.
  template <class AtLeaf, class AtInnerNode>
  void bottom_up(Team& team, const AtLeaf& at_leaf, const AtInnerNode& at_inner_node) const {
    const auto visit_inner = [&](NodeId id) {
      at_inner_node(id, nodes_[id].children, nodes_[id].children + 1);
    };
    team.for_each(subtrees_.size(), 1, [&](std::size_t i) {
      const Subtree& subtree = subtrees_[i];
      for (NodeId node :
           leaves().subspan(subtree.first_leaf, (subtree.last - subtree.first + 2) / 2)) {
        at_leaf(node);
        while (node != subtree.root && !is_left(node)) visit_inner(node = nodes_[node].parent);
      }
    });
    for (const NodeId id : top_nodes_) visit_inner(id);
  }

 private:
  /// A subtree that one thread builds. Below its root lie the nodes [first, last).
  struct Subtree {
    NodeId root;
    NodeId first;
    NodeId last;
    std::size_t first_leaf;
  };

  Buffer<Row> order_;
  Buffer<Node> nodes_;
  Buffer<NodeId> leaves_;
  std::size_t node_count_ = 0;
  std::vector<Subtree> subtrees_;
  std::vector<NodeId> top_nodes_;  // The inner nodes above the subtrees, children first.
  std::vector<Split> top_splits_;
};

}  // namespace dbscan::detail
