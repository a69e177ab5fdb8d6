#pragma once

#include "search/query_leaf.hpp"
#include "search/walk.hpp"

namespace dbscan::detail {

/// A walk within one radius that all rows share. It keeps to the leaf's shortlist if there is one.
template <class Visitor>
class RangeWalk : public Walk<Visitor> {
 protected:
  explicit RangeWalk(QueryLeaf& query)
      : Walk<Visitor>(query.neighbours.tests(), query.team, query.leaf),
        query_(query),
        neighbours_(query.neighbours) {}

  /// Walks all targets. `open` holds the rows to walk with, and may shrink meanwhile.
  void search_all(const Mask& open) {
    if (this->queries_are_targets()) {
      this->descend(this->leaf_, open);
      return search_around(this->leaf_, open);
    }
    const NodeId root = 0;
    for (const NodeId node : query_.shortlist().value_or(std::span(&root, 1))) {
      this->descend(node, open);
    }
  }

  /// Walks outward from `start`, which is the leaf or its clique, and leaves that out.
  void search_around(NodeId start, const Mask& open) {
    if (open == 0) return;
    const SplitShortlist nodes = split_shortlist();
    this->ascend(start, nodes.own, open);
    for (std::size_t i = 0; i < nodes.later.size() && open != 0; ++i) {
      this->descend(nodes.later[i], open);
    }
    for (std::size_t i = nodes.earlier.size(); i-- > 0 && open != 0;) {
      this->descend(nodes.earlier[i], open, true);
    }
  }

  /// Walks only the nodes to the right of `start`, which is the leaf or its clique. If every leaf
  /// does so, each pair of leaves is compared once.
  void search_later(NodeId start, Mask rows) {
    const SplitShortlist nodes = split_shortlist();
    for (NodeId node = start; node != nodes.own; node = this->targets_[node].parent) {
      DBSCAN_ASSERT(node != 0);
      if (Tree::is_left(node)) this->descend(node + 1, rows);
    }
    for (const NodeId node : nodes.later) this->descend(node, rows);
  }

  /// Whether a column in `tile_.near[row]` is a neighbour. Only close calls cost anything.
  [[nodiscard]] bool is_neighbour(unsigned row, NodeId other, unsigned column) const {
    DBSCAN_ASSERT((this->tile_.near[row] & bit(column)) != 0);
    return (this->tile_.sure[row] & bit(column)) != 0 ||
           neighbours_.confirm(this->first_ + row, this->targets_[other].first + column);
  }

  QueryLeaf& query_;
  const Neighbours& neighbours_;

 private:
  /// The shortlist in three parts: the node that holds the leaf, and the nodes before and after it.
  /// The leaf's clique lies within `own`, because candidates that small are never split up. If
  /// there is no shortlist, `own` is the root.
  struct SplitShortlist {
    std::span<const NodeId> earlier;
    NodeId own = 0;
    std::span<const NodeId> later;
  };

  SplitShortlist split_shortlist() {
    DBSCAN_ASSERT(this->queries_are_targets());
    const auto nodes = query_.shortlist();
    if (!nodes) return {};
    DBSCAN_ASSERT(!nodes->empty());
    std::size_t own = 0;
    for (const NodeId node : nodes->subspan(1)) {
      own += this->targets_[node].first <= this->first_ ? 1 : 0;
    }
    return {nodes->first(own), (*nodes)[own], nodes->subspan(own + 1)};
  }
};

}  // namespace dbscan::detail
