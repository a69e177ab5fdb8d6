#pragma once

#include "search/index.hpp"

namespace dbscan::detail {

/// The nodes whose rows are all equal, in time and group too. No filter can rule out a tie, so
/// without this a nearest-neighbour search would measure every row of a mass of repeats.
class Repeats {
 public:
  Repeats(const Index& index, Team& team);

  [[nodiscard]] bool is_one_point(NodeId node) const { return nodes_[node].lowest_leaf != none; }

  /// For a leaf, its points but for those that are known to repeat a lower row. For an inner node,
  /// it is not 0 if the node has any such points.
  [[nodiscard]] Mask distinct(NodeId node) const { return nodes_[node].distinct; }

 private:
  static constexpr NodeId none = UINT32_MAX;

  struct State {
    Mask distinct;
    NodeId lowest_leaf;  // If the node is one point, this leaf holds its lowest row.
  };

  Buffer<State> nodes_;
};

}  // namespace dbscan::detail
