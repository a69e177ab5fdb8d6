#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "base/node.hpp"
#include "parallel/team.hpp"
#include "table/row_list.hpp"

namespace dbscan::detail {

/// The coordinates by which a tree gathers near rows. They decide its speed, never an answer.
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
  /// `rows` must not be empty. Rows of different `groups`, if given, are parted first.
  Tree(RowList rows, const SplitCoordinates& layout, const std::int64_t* groups, Team& team);

  /// Gives the rows back, so that another tree can be built on them.
  RowList take_rows() && { return {std::move(order_), size()}; }

  [[nodiscard]] std::size_t size() const { return nodes_[0].size; }
  [[nodiscard]] std::size_t node_count() const { return node_count_; }
  [[nodiscard]] const Node* nodes() const { return nodes_.data(); }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] bool is_leaf(NodeId id) const { return nodes_[id].children == 0; }
  /// Children come in pairs, after the root.
  static bool is_left(NodeId id) { return id % 2 == 1; }
  /// From left to right.
  [[nodiscard]] std::span<const NodeId> leaves() const {
    return {leaves_.data(), (node_count_ + 1) / 2};
  }
  [[nodiscard]] Mask slots(NodeId leaf) const { return first_slots(nodes_[leaf].size); }

  [[nodiscard]] Row row(std::size_t position) const { return order_[position]; }
  [[nodiscard]] std::span<const Row> rows(NodeId id) const {
    return {&order_[nodes_[id].first], nodes_[id].size};
  }

  /// As many rows as `rows`, which are a node's, from a little further on: those to prefetch.
  [[nodiscard]] const Row* ahead_of(std::span<const Row> rows) const {
    return rows.data() + std::min<std::size_t>(2 * leaf_capacity, order_.data() + size() -
                                                                      (rows.data() + rows.size()));
  }

  /// Calls `work(leaf)` for each leaf, in parallel.
  template <class Work>
  void for_leaves(Team& team, const Work& work) const {
    for_leaf_runs(
        team, [&](std::span<const NodeId> run) { std::ranges::for_each(run, std::cref(work)); });
  }

  /// Calls `work(leaves)` on runs of adjacent leaves, in parallel. All but the last have at least
  /// `shortest`, which may be up to 32.
  template <class Work>
  void for_leaf_runs(Team& team, const Work& work, std::size_t shortest = 2,
                     Team::Order order = Team::Order::forwards) const {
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
    const auto fork = [&](NodeId id) {
      at_inner_node(id, nodes_[id].children, nodes_[id].children + 1);
    };
    team.for_each(branches_.size(), 1, [&](std::size_t i) {
      const Branch& branch = branches_[i];
      for (NodeId node :
           leaves().subspan(branch.first_leaf, (branch.last - branch.first + 2) / 2)) {
        at_leaf(node);
        while (node != branch.root && !is_left(node)) fork(node = nodes_[node].parent);
      }
    });
    for (const NodeId id : trunk_) fork(id);
  }

 private:
  /// A subtree that one thread builds. Below its root lie the nodes [first, last).
  struct Branch {
    NodeId root;
    NodeId first;
    NodeId last;
    std::size_t first_leaf;
  };

  Buffer<Row> order_;
  Buffer<Node> nodes_;
  Buffer<NodeId> leaves_;
  std::size_t node_count_ = 0;
  std::vector<Branch> branches_;
  std::vector<NodeId> trunk_;  // The forks above the branches, children first.
};

}  // namespace dbscan::detail
