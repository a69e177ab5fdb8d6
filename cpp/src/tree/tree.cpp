#include "tree/tree.hpp"

#include <algorithm>
#include <utility>

#include "base/assert.hpp"
#include "tree/splitter.hpp"

namespace dbscan::detail {
namespace {

// The team sorts about this many rows for each thread at a time, so that they stay in the caches.
constexpr std::size_t batch_rows_each = std::size_t{1} << 16U;

/// A node that has yet to be split.
struct OpenNode {
  NodeId id;
  Range range;
};

/// Splits a node that is ready, and adds its children to `nodes`.
std::pair<OpenNode, OpenNode> add_children(std::vector<Node>& nodes, const OpenNode& parent,
                                           Splitter& splitter) {
  const auto [left, right] = splitter.split(parent.range);
  const auto children = static_cast<NodeId>(nodes.size());
  nodes[parent.id].children = children;
  nodes.push_back({left.first, left.size, 0, parent.id});
  nodes.push_back({right.first, right.size, 0, parent.id});
  return {{children, left}, {children + 1, right}};
}

/// The top of a tree, down to nodes of at most `subtree_size` rows. The whole team builds it: the
/// calling thread splits nodes as far as their keys are sorted, and the team sorts those that then
/// need it, many at a time.
class TopLevels {
 public:
  TopLevels(const Range& all, std::size_t subtree_size, Splitter& splitter, const Team& team)
      : nodes{{0, all.size, 0, 0}}, subtree_size_(subtree_size), splitter_(splitter) {
    split_down({0, all});
    while (!waiting_.empty()) {
      std::vector<NodeId> ids;
      std::vector<Range> ranges;
      for (std::size_t rows = 0; !waiting_.empty() && rows < batch_rows_each * team.size();) {
        ids.push_back(waiting_.back().id);
        ranges.push_back(waiting_.back().range);
        rows += ranges.back().size;
        waiting_.pop_back();
      }
      splitter.refine_together(ranges);
      for (std::size_t i = 0; i < ids.size(); ++i) split_down({ids[i], ranges[i]});
    }
  }

  /// Calls `work(open_node)` for the root of each subtree below `id`, from left to right.
  template <class Work>
  void for_subtrees(const Work& work, NodeId id = 0) const {
    if (nodes[id].children == 0) return work(OpenNode{id, subtree_ranges_[id]});
    for_subtrees(work, nodes[id].children);
    for_subtrees(work, nodes[id].children + 1);
  }

  std::vector<Node> nodes;
  std::vector<Tree::Split> splits;

 private:
  void split_down(const OpenNode& node) {
    if (node.range.size <= subtree_size_) {
      subtree_ranges_.resize(nodes.size());
      subtree_ranges_[node.id] = node.range;
    } else if (!splitter_.is_ready(node.range)) {
      waiting_.push_back(node);
    } else {
      if (const auto axis = splitter_.split_axis(node.range)) splits.push_back({node.id, *axis});
      const auto [left, right] = add_children(nodes, node, splitter_);
      split_down(left);
      split_down(right);
    }
  }

  std::size_t subtree_size_;
  Splitter& splitter_;
  std::vector<OpenNode> waiting_;
  std::vector<Range> subtree_ranges_;  // By node.
};

/// A subtree that one thread builds. It numbers its own nodes, and its root is node 0.
struct LocalTree {
  LocalTree() = default;
  LocalTree(const Node& root, const Range& range, Splitter& splitter) {
    nodes.reserve(2 + (range.size / 16));
    leaves.reserve(1 + (range.size / 32));
    nodes.push_back(root);
    split_down({0, range}, splitter);
  }

  void split_down(OpenNode node, Splitter& splitter) {
    if (node.range.size <= leaf_capacity) return leaves.push_back(node.id);
    while (!splitter.is_ready(node.range)) splitter.refine(node.range);
    const auto [left, right] = add_children(nodes, node, splitter);
    split_down(left, splitter);
    split_down(right, splitter);
  }

  std::vector<Node> nodes;
  std::vector<NodeId> leaves;
};

}  // namespace

Tree::Tree(RowList rows, const SplitCoordinates& coordinates, const std::int64_t* groups,
           Team& team)
    : order_(std::move(rows.rows)) {
  DBSCAN_ASSERT(rows.size > 0);
  // Each thread needs several subtrees to keep the loads even. But the nodes above them are visited
  // by one thread, so a large team gets fewer each.
  const std::size_t subtree_size =
      std::clamp<std::size_t>(rows.size / (10 + (3 * team.size())), 1024, std::size_t{1} << 17U);
  Range all{.size = static_cast<Position>(rows.size)};
  if (groups != nullptr) all.next_source = KeySource::group_high_bits;

  std::vector<Node> top_nodes;
  std::vector<LocalTree> local;
  {
    Splitter splitter({order_.data(), rows.size}, coordinates, groups, team);
    TopLevels top(all, subtree_size, splitter, team);
    std::vector<Range> ranges;
    top.for_subtrees([&](const OpenNode& root) {
      subtrees_.push_back({.root = root.id});
      ranges.push_back(root.range);
    });
    top_nodes = std::move(top.nodes);
    top_splits_ = std::move(top.splits);
    local.resize(ranges.size());
    team.progress().follow_next_loop(0.6);
    team.for_each(local.size(), 1, [&](std::size_t i) {
      local[i] = {top_nodes[subtrees_[i].root], ranges[i], splitter};
    });
  }

  // The nodes of the subtrees are numbered after those of the top, and all go into one array.
  node_count_ = top_nodes.size();
  for (std::size_t i = 0, leaf_count = 0; i < local.size(); ++i) {
    subtrees_[i].first = static_cast<NodeId>(node_count_);
    subtrees_[i].last = static_cast<NodeId>(node_count_ += local[i].nodes.size() - 1);
    subtrees_[i].first_leaf = std::exchange(leaf_count, leaf_count + local[i].leaves.size());
  }
  nodes_ = Buffer<Node>(node_count_);
  leaves_ = Buffer<NodeId>(leaves().size());
  std::ranges::copy(top_nodes, nodes_.data());
  for (auto id = static_cast<NodeId>(top_nodes.size()); id-- > 0;) {
    if (!is_leaf(id)) top_nodes_.push_back(id);
  }
  team.for_each(local.size(), 4, [&](std::size_t i) {
    const LocalTree subtree = std::move(local[i]);  // This thread frees it too.
    const auto renumbered = [&](NodeId id) {
      return id == 0 ? subtrees_[i].root : subtrees_[i].first + id - 1;
    };
    for (NodeId id = 0; Node node : subtree.nodes) {
      if (node.children != 0) node.children = renumbered(node.children);
      if (id != 0) node.parent = renumbered(node.parent);
      nodes_[renumbered(id++)] = node;
    }
    std::ranges::transform(subtree.leaves, &leaves_[subtrees_[i].first_leaf], renumbered);
  });
}

}  // namespace dbscan::detail
