#pragma once

#include "search/index.hpp"

namespace dbscan::detail {

/// A space's filter together with the constraints: all that a walk asks about queries and targets.
/// The functions are as in `BoxFilter`. It owns nothing.
class PairTests {
 public:
  PairTests(const Index& queries, const Index& targets, const PairFilter& filter,
            const ConstraintFilter& constraints)
      : queries_(queries),
        targets_(targets),
        boxes_(filter.boxes()),
        tiles_(filter.tiles()),
        constraints_(constraints),
        is_constrained_(!constraints.empty()),
        untested_size_(filter.untested_size()) {}

  [[nodiscard]] const Index& queries() const { return queries_; }
  [[nodiscard]] const Index& targets() const { return targets_; }

  [[nodiscard]] BoxOverlap test_box(NodeId leaf, Mask rows, NodeId node) const {
    if (!is_constrained_) return test_in_space(leaf, rows, node);
    const BoxOverlap allowed = constraints_.test_box(leaf, rows, node);
    if (allowed.some == 0) return allowed;
    const BoxOverlap overlap = test_in_space(leaf, allowed.some, node);
    return {overlap.some, overlap.all & allowed.all};
  }

  /// Here either mask may be empty.
  void compare(NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile) const {
    tile.hit = 0;
    if (rows == 0 || columns == 0) return;
    tiles_.compare(leaf, rows, other, columns, tile);
    if (is_constrained_) constraints_.narrow(leaf, other, columns, tile);
  }

  [[nodiscard]] double min_distance(NodeId leaf, unsigned slot, NodeId node) const {
    return boxes_.min_distance(leaf, slot, node);
  }

  [[nodiscard]] bool is_clique(NodeId node) const {
    return boxes_.is_clique(node) && (!is_constrained_ || constraints_.is_clique(node));
  }

  [[nodiscard]] bool collect_candidates(NodeId node, CandidateNodes& candidates) const {
    return boxes_.collect_candidates(node, constraints_.view(), candidates);
  }

  std::size_t shortlist(NodeId leaf, const CandidateNodes& candidates, NodeId* out) const {
    return boxes_.shortlist(leaf, candidates, out);
  }

 private:
  [[nodiscard]] BoxOverlap test_in_space(NodeId leaf, Mask rows, NodeId node) const {
    if (untested_size_ > 0 && targets_.tree()[node].size <= untested_size_) return {rows, 0};
    return boxes_.test_box(leaf, rows, node);
  }

  const Index& queries_;
  const Index& targets_;
  const BoxFilter& boxes_;
  const TileFilter& tiles_;
  const ConstraintFilter& constraints_;
  bool is_constrained_;
  Position untested_size_;
};

}  // namespace dbscan::detail
