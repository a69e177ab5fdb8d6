#pragma once

#include <array>

#include "index/node.hpp"

namespace dbscan::detail {

/// The points of a leaf that may be border points: those that are not core, but for any known to
/// have no neighbour.
struct Fringe {
  Mask rows = 0;
  /// If the count found all their neighbours in a few nodes, these spare a second walk of the tree.
  /// They end at the first 0; if that is the first of all, nothing is known.
  std::array<NodeId, 10> nodes{};
};

}  // namespace dbscan::detail
