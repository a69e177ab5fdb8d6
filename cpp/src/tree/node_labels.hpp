#pragma once

#include <algorithm>
#include <cstdint>

#include "tree/tree.hpp"

namespace dbscan::detail {

/// The number of a cluster, or of a connected component.
using Label = std::uint32_t;
inline constexpr Label no_label = UINT32_MAX;

/// The lowest and the highest of some labels.
struct LabelRange {
  void include(const LabelRange& other) {
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }
  void include(Label label) { include({label, label}); }

  [[nodiscard]] bool empty() const { return lowest == no_label; }
  [[nodiscard]] bool is_single() const { return lowest == highest; }

  Label lowest = no_label;
  Label highest = 0;
};

/// A label for some of the points of a tree, and the range of the labels in each node. With the
/// ranges, a search can pass over a whole node that has nothing new for it.
struct NodeLabels {
  explicit NodeLabels(const Tree& tree) : of(tree.size()), in(tree.node_count()) {}

  /// Sets all the labels. `label_leaf(leaf, out)` writes those of one leaf's points to `out`, and
  /// returns their range.
  template <class LabelLeaf>
  void assign(const Tree& tree, Team& team, const LabelLeaf& label_leaf) {
    tree.bottom_up(
        team, [&](NodeId leaf) { in[leaf] = label_leaf(leaf, &of[tree[leaf].first]); },
        [&](NodeId node, NodeId left, NodeId right) { (in[node] = in[left]).include(in[right]); });
  }

  Buffer<Label> of;       // The label of each position.
  Buffer<LabelRange> in;  // The range of labels in each node.
};

}  // namespace dbscan::detail
