#include "tree/tree.hpp"

#include <algorithm>
#include <utility>

#include "tree/splitter.hpp"

namespace dbscan::detail {
namespace {

/// Splits `range`, which is `nodes[id]`, until its parts have at most `limit` rows. Calls
/// `at_end(id, range)` for each of those, from left to right.
template <class AtEnd>
void grow(std::vector<Node>& nodes, NodeId id, Range range, std::size_t limit, Splitter& splitter,
          const AtEnd& at_end) {
  if (range.size <= limit) return at_end(id, range);
  const auto [left, right] = splitter.split(range);
  const auto children = static_cast<NodeId>(nodes.size());
  nodes[id].children = children;
  nodes.push_back({left.first, left.size, 0, id});
  nodes.push_back({right.first, right.size, 0, id});
  grow(nodes, children, left, limit, splitter, at_end);
  grow(nodes, children + 1, right, limit, splitter, at_end);
}

/// A branch in its own numbering, where its root is node 0.
struct Shoot {
  Range range;
  std::vector<Node> nodes;
  std::vector<NodeId> leaves;
};

}  // namespace

Tree::Tree(RowList rows, const SplitCoordinates& layout, const std::int64_t* groups, Team& team)
    : order_(std::move(rows.rows)) {
  // The whole team splits each range of the trunk. Below it, each thread grows its own branches.
  const std::size_t branch_size =
      std::clamp<std::size_t>(rows.size / (8 * team.size()), 1024, std::size_t{1} << 17U);
  const Range everything{.size = static_cast<Position>(rows.size), .one_group = groups == nullptr};
  std::vector<Node> trunk{{0, everything.size, 0, 0}};
  std::vector<Shoot> shoots;
  {
    Splitter splitter({order_.data(), rows.size}, layout, groups, branch_size, team);
    grow(trunk, 0, everything, branch_size, splitter, [&](NodeId id, Range range) {
      branches_.push_back({id, 0, 0, 0});
      shoots.push_back({range, {}, {}});
    });
    team.progress().follow_next_loop(0.6);
    team.for_each(shoots.size(), 1, [&](std::size_t i) {
      Shoot shoot = std::move(shoots[i]);
      shoot.nodes.reserve(2 + (shoot.range.size / 16));
      shoot.leaves.reserve(1 + (shoot.range.size / 32));
      shoot.nodes.push_back(trunk[branches_[i].root]);
      grow(shoot.nodes, 0, shoot.range, leaf_capacity, splitter,
           [&](NodeId leaf, Range) { shoot.leaves.push_back(leaf); });
      shoots[i] = std::move(shoot);
    });
  }

  node_count_ = trunk.size();
  for (std::size_t i = 0, leaf_count = 0; i < shoots.size(); ++i) {
    branches_[i].first = static_cast<NodeId>(node_count_);
    branches_[i].last = static_cast<NodeId>(node_count_ += shoots[i].nodes.size() - 1);
    branches_[i].first_leaf = std::exchange(leaf_count, leaf_count + shoots[i].leaves.size());
  }
  nodes_ = Buffer<Node>(node_count_);
  leaves_ = Buffer<NodeId>(leaves().size());
  std::ranges::copy(trunk, nodes_.data());
  for (auto id = static_cast<NodeId>(trunk.size()); id-- > 0;) {
    if (!is_leaf(id)) trunk_.push_back(id);
  }
  team.for_each(shoots.size(), 4, [&](std::size_t i) {
    const auto grafted = [&](NodeId id) {
      return id == 0 ? branches_[i].root : branches_[i].first + id - 1;
    };
    for (NodeId id = 0; Node node : shoots[i].nodes) {
      if (node.children != 0) node.children = grafted(node.children);
      if (id != 0) node.parent = grafted(node.parent);
      nodes_[grafted(id++)] = node;
    }
    std::ranges::transform(shoots[i].leaves, &leaves_[branches_[i].first_leaf], grafted);
  });
}

}  // namespace dbscan::detail
