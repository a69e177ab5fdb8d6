#pragma once

#include <atomic>

#include "base/union_find.hpp"
#include "search/neighbours.hpp"

namespace dbscan::detail {

/// How far the core points of a node are known to be one component. This knowledge only grows, and
/// only lets work be skipped, so a thread that reads a stale value loses nothing but time.
struct NodeComponent {
  /// One of the core points, or `no_point` if the node has none.
  Position representative;
  /// For a leaf, the core points that are not known to be joined to the representative. For an
  /// inner node, it is not 0 if there may be any.
  std::atomic<Mask> unmerged;
};

/// The connected components of the core points. Of each leaf, `sets` need only hold the
/// representative and the unmerged points.
struct CoreComponents {
  explicit CoreComponents(const Tree& tree)
      : sets(tree.size(), tree.rows(0).data()),
        of_node(tree.node_count()),
        first_roots(tree.node_count()) {}

  UnionFind sets;
  Buffer<NodeComponent> of_node;
  /// For a leaf, the roots of its own components. Every final root is among them.
  Buffer<Mask> first_roots;
};

/// Joins the core points that are neighbours. `core` has a mask for each leaf, by node.
CoreComponents expand_clusters(const Neighbours& neighbours, const Buffer<Mask>& core, Team& team);

}  // namespace dbscan::detail
