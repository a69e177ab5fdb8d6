#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "passes/expansion.hpp"

namespace dbscan::detail {

using ClusterId = std::uint32_t;
inline constexpr ClusterId no_cluster = UINT32_MAX;

/// The lowest and the highest of some clusters.
struct ClusterRange {
  void take(const ClusterRange& other) {
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }

  ClusterId lowest = no_cluster;
  ClusterId highest = 0;
};

/// The cluster of each core point.
struct Clusters {
  /// `number_leaf(leaf, slots, out)` writes the cluster of each of those core slots, and
  /// returns their range.
  template <class NumberLeaf>
  Clusters(const Tree& tree, Buffer<Mask> masks, Team& team, const NumberLeaf& number_leaf)
      : core(std::move(masks)), of(tree.size()), in(tree.node_count()) {
    tree.bottom_up(
        team, [&](NodeId leaf) { in[leaf] = number_leaf(leaf, core[leaf], &of[tree[leaf].first]); },
        [&](NodeId node, NodeId left, NodeId right) { (in[node] = in[left]).take(in[right]); });
  }

  Buffer<Mask> core;        // By leaf.
  Buffer<ClusterId> of;     // By position.
  Buffer<ClusterRange> in;  // By node.
};

/// Numbers clusters in the order of their lowest core rows: the roots of the sets, and the loners.
class Numbering {
 public:
  explicit Numbering(std::size_t rows) : marks_((rows / 64) + 1), before_(marks_.size()) {}

  /// Marks the lowest core row of a cluster. Threads may do so at once.
  void mark(Row row) { marks_[row / 64].fetch_or(bit(row % 64), std::memory_order_relaxed); }

  /// Ends the marking.
  void close();

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] ClusterId number(Row marked) const {
    return before_[marked / 64] + count(marks_[marked / 64] & (bit(marked % 64) - 1));
  }

 private:
  std::vector<std::atomic<Mask>> marks_;
  Buffer<ClusterId> before_;
  ClusterId size_ = 0;
};

/// Marks the roots of `sets`, closes the numbering, and gives each core point its number.
Clusters number_clusters(const Tree& tree, Buffer<Mask> core, Expansion expansion,
                         Numbering& numbering, Team& team);

}  // namespace dbscan::detail
