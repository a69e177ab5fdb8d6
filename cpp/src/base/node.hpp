#pragma once

#include "base/ids.hpp"
#include "base/mask.hpp"

namespace dbscan::detail {

/// No leaf is further from the root than this, which bounds the recursion of every search.
inline constexpr unsigned max_tree_depth = 320;

/// A node of a tree. It holds the points at the positions [first, first + size).
struct Node {
  Position first;
  Position size;
  NodeId children;  // The left child, which the right one follows. It is 0 for a leaf.
  NodeId parent;
};

}  // namespace dbscan::detail
