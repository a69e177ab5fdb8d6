#pragma once

// The interfaces through which searches call the kernels. This header holds no inline code, because
// the linker could take that from a unit that was built for another instruction set.
//
// A filter tests leaves of one tree, the *queries*, against nodes of another tree or the same one,
// the *targets*.

#include <cstddef>

#include "base/node.hpp"

namespace dbscan::detail {

/// Up to here, each number of dimensions has kernels of its own.
inline constexpr std::size_t few_dims = 3;

/// How the points of a query leaf lie beside the bounding box of a target node.
struct BoxOverlap {
  Mask some;  // These may have a neighbour in the box.
  Mask all;   // Those of `some` that have the whole box within their radius.
};

/// A reduced distance for each column of a tile. A run of vectors may start at the last column and
/// be as long as a leaf, so there is room for it to overshoot. The odd length spreads the rows over
/// the sets of the cache.
using TileRow = double[(2 * leaf_capacity) + 8];

/// The pairs between the points of a query leaf, the rows, and those of a target leaf, the columns.
struct Tile {
  Mask hit;                    // The rows with anything in `near`. Only these rows are written.
  Mask near[leaf_capacity];    // For each row, the columns that may be its neighbours.
  Mask sure[leaf_capacity];    // Those of `near` that surely are. The others are close calls.
  TileRow* reduced = nullptr;  // If this is set, it gets the reduced distances of `near`.
};

/// Target nodes that together hold every neighbour of a query node, from left to right. Each is a
/// leaf, or is small enough to lie within one point's radius.
struct CandidateNodes {
  static constexpr std::size_t capacity = 256;

  // Their boxes, in the filter's type, with an array for each coordinate of either corner.
  alignas(64) double float64[2 * few_dims][capacity];
  alignas(64) float float32[2 * few_dims][capacity];
  NodeId nodes[capacity];
  std::size_t size;
};

/// Compares points with points.
class TileFilter {
 public:
  TileFilter();
  virtual ~TileFilter();
  TileFilter(const TileFilter&) = delete;
  TileFilter& operator=(const TileFilter&) = delete;

  /// Fills the tile for some rows of `leaf` and some columns of `other`. Neither mask may be empty.
  virtual void compare(NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile) const = 0;
};

class BoxFilter;

/// The filters on times and groups, which neighbours must pass as well.
struct ConstraintFilters {
  const BoxFilter* filters[2];
  std::size_t size;
};

/// Compares points with bounding boxes too.
class BoxFilter : public TileFilter {
 public:
  BoxFilter();
  ~BoxFilter() override;

  [[nodiscard]] virtual BoxOverlap test_box(NodeId leaf, Mask rows, NodeId node) const = 0;

  /// The reduced distance from one query point to the box of a node, in the filter's own units.
  [[nodiscard]] virtual double min_distance(NodeId leaf, unsigned slot, NodeId node) const = 0;

  /// Whether the boxes of a query node and a target node are close enough to hold neighbours.
  [[nodiscard]] virtual bool touches(NodeId query, NodeId target) const = 0;

  /// Whether all the points of a target node are surely neighbours of each other.
  [[nodiscard]] virtual bool is_clique(NodeId node) const = 0;

  /// Lists the candidate nodes of a query node. Returns false if there are too many. It always does
  /// so past `few_dims`, if the queries' limits differ, or if a float64 filter has close calls.
  [[nodiscard]] virtual bool collect_candidates(NodeId node, ConstraintFilters constraints,
                                                CandidateNodes& candidates) const = 0;

  /// Lists the candidates that are close enough to the box of one leaf, and returns their number.
  virtual std::size_t shortlist(NodeId leaf, const CandidateNodes& candidates,
                                NodeId* out) const = 0;
};

}  // namespace dbscan::detail
