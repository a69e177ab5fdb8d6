#pragma once

#include <optional>
#include <span>

#include "search/neighbours.hpp"

namespace dbscan::detail {

/// The leaf from which one thread makes range searches, as it moves along a run of leaves.
///
/// Leaves that lie together would all visit much the same nodes. So a *query group* of them walks
/// the tree once to collect candidate nodes, and each leaf then picks its *shortlist* from those.
class QueryLeaf {
 public:
  QueryLeaf(const Neighbours& searched, Team& workers, NodeId start = 0)
      : neighbours(searched), team(workers), leaf(start) {}

  /// Nodes that hold all the leaf's neighbours, from left to right, unless there are too many to
  /// list. The list lasts until the next call.
  std::optional<std::span<const NodeId>> shortlist() {
    const Tree& tree = neighbours.queries().tree();
    if (!holds_leaf(group_, tree)) {
      NodeId group = leaf;
      while (group != 0 && tree[tree[group].parent].size <= group_size) group = tree[group].parent;
      group_ = tree[group];
      has_candidates_ = neighbours.tests().collect_candidates(group, candidates_);
    }
    if (!has_candidates_) return std::nullopt;
    return std::span<const NodeId>(shortlist_,
                                   neighbours.tests().shortlist(leaf, candidates_, shortlist_));
  }

  /// The largest node that holds the leaf and whose points are all neighbours of each other, if
  /// there is one. The queries must be the targets.
  std::optional<NodeId> clique() {
    DBSCAN_ASSERT(&neighbours.queries() == &neighbours.targets());
    const Tree& tree = neighbours.targets().tree();
    if (clique_ && holds_leaf(tree[*clique_], tree)) return clique_;
    clique_.reset();
    for (NodeId node = leaf; clique_ != 0 && neighbours.tests().is_clique(node);
         node = tree[node].parent) {
      clique_ = node;
    }
    return clique_;
  }

  const Neighbours& neighbours;
  Team& team;
  NodeId leaf;

 private:
  static constexpr Position group_size = 16 * leaf_capacity;

  /// The subtraction wraps round for a leaf that comes before the node.
  [[nodiscard]] bool holds_leaf(const Node& node, const Tree& tree) const {
    return tree[leaf].first - node.first < node.size;
  }

  std::optional<NodeId> clique_;
  Node group_{};
  bool has_candidates_ = false;
  CandidateNodes candidates_;
  NodeId shortlist_[CandidateNodes::capacity];
};

/// The fewest leaves that a thread takes at a time. In few dimensions a search is cheap, so it
/// takes many leaves to repay the walk of their query group.
inline std::size_t shortest_run(const Index& queries) {
  return queries.data().dims() <= few_dims ? 24 : 2;
}

/// Calls `work(query_leaf)` at each leaf of the queries, in parallel.
template <class Work>
void search_from_leaves(const Neighbours& neighbours, Team& team, const Work& work,
                        Team::Order order = Team::Order::forwards) {
  const auto search_run = [&](std::span<const NodeId> run) {
    QueryLeaf query(neighbours, team);
    for (std::size_t i = 0; i < run.size(); ++i) {
      query.leaf = run[order == Team::Order::forwards ? i : run.size() - 1 - i];
      work(query);
    }
  };
  neighbours.queries().tree().for_leaf_runs(team, search_run, shortest_run(neighbours.queries()),
                                            order);
}

/// Whether there are so many dimensions that a leaf is compared with a large share of all others.
inline bool boxes_prune_little(const Index& index) { return index.data().dims() >= 11; }

/// Like `search_from_leaves`, for searches that look only at the leaves to their right. It goes
/// from right to left, so that a search can skip what those leaves have already settled. Progress
/// follows this loop.
template <class Work>
void search_later_leaves(const Neighbours& neighbours, Team& team, const Work& work) {
  const bool compares_most = boxes_prune_little(neighbours.targets());
  team.progress().follow_next_loop(
      1, compares_most ? Progress::Growth::quadratic : Progress::Growth::linear);
  search_from_leaves(neighbours, team, work,
                     compares_most ? Team::Order::backwards_as_a_whole : Team::Order::backwards);
}

}  // namespace dbscan::detail
