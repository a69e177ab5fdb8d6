#pragma once

#include <optional>
#include <span>

#include "search/neighbours.hpp"

namespace dbscan::detail {

/// The leaf from which one thread searches, as it moves along a run of leaves.
///
/// Leaves that lie together would all take much the same way through the tree. So that way is
/// taken once for a *twig* of them, and each picks its leads from the nodes that were found.
class Origin {
 public:
  Origin(const Neighbours& searched, Team& workers, NodeId start = 0)
      : neighbours(searched), team(workers), leaf(start) {}

  /// Nodes that hold all the leaf's neighbours, from left to right; or none, if there are too many
  /// to list. They last until the next call.
  std::optional<std::span<const NodeId>> leads() {
    const Tree& tree = neighbours.queries().tree;
    if (tree[leaf].first - twig_.first >= twig_.size) {
      NodeId twig = leaf;
      while (twig != 0 && tree[tree[twig].parent].size <= twig_size) twig = tree[twig].parent;
      twig_ = tree[twig];
      surveyed_ = neighbours.survey(twig, vicinity_);
    }
    if (!surveyed_) return std::nullopt;
    return std::span<const NodeId>(leads_, neighbours.shortlist(leaf, vicinity_, leads_));
  }

  /// The largest node round the leaf whose points are all neighbours of each other, if it has one.
  std::optional<NodeId> clique() {
    const Tree& tree = neighbours.targets().tree;
    if (clique_ && tree[leaf].first - tree[*clique_].first < tree[*clique_].size) return clique_;
    clique_.reset();
    for (NodeId node = leaf; clique_ != 0 && neighbours.is_clique(node); node = tree[node].parent)
      clique_ = node;
    return clique_;
  }

  const Neighbours& neighbours;
  Team& team;
  NodeId leaf;

 private:
  static constexpr Position twig_size = 16 * leaf_capacity;

  std::optional<NodeId> clique_;
  Node twig_{};
  bool surveyed_ = false;
  Vicinity vicinity_;
  NodeId leads_[Vicinity::capacity];
};

/// Where searches are cheap, a run should be long enough to repay what its leaves share.
inline std::size_t shortest_run(const Index& queries) {
  return queries.data.dims() <= few_dims ? 24 : 2;
}

/// Calls `work(origin)` at each leaf of the queries, in parallel. Going backwards, what follows a
/// leaf is mostly done before it.
template <class Work>
void search_from_leaves(const Neighbours& neighbours, Team& team, const Work& work,
                        Team::Order order = Team::Order::forwards) {
  const auto search_run = [&](std::span<const NodeId> run) {
    Origin origin(neighbours, team);
    for (std::size_t i = 0; i < run.size(); ++i) {
      origin.leaf = run[order == Team::Order::forwards ? i : run.size() - 1 - i];
      work(origin);
    }
  };
  neighbours.queries().tree.for_leaf_runs(team, search_run, shortest_run(neighbours.queries()),
                                          order);
}

template <class Work>
void search_backwards(const Neighbours& neighbours, Team& team, const Work& work) {
  search_from_leaves(neighbours, team, work, Team::Order::backwards);
}

}  // namespace dbscan::detail
