#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/assert.hpp"
#include "base/ids.hpp"

// Boruvka's algorithm needs a strict order of the edges, and that order decides which of several
// equally light spanning trees comes out. Edges are ordered by their rank, and then by their rows.
//
// An edge is *inner* if its ends are closer than the larger of their core distances, so that its
// weight is that core distance. Otherwise it is *outer*, and its weight is its length. Among edges
// of one weight the inner ones come first, because they are known without a search.

namespace dbscan::detail {

/// The bits of a weight, followed by a bit that is set for an outer edge. The weight may be given
/// as any key that rises with it. Numbers that are not negative have the same order as their bits.
using Rank = std::uint64_t;

inline constexpr Rank no_rank = UINT64_MAX;

inline Rank inner_rank(double weight) {
  DBSCAN_ASSERT(weight >= 0);
  return std::bit_cast<Rank>(weight) << 1U;
}

inline Rank outer_rank(double weight) { return inner_rank(weight) | 1U; }

/// The rank of an edge of this length, where `core` is the larger core distance of its ends.
inline Rank rank_of(double length, double core) {
  return std::max(outer_rank(length), inner_rank(core));
}

inline double weight_of(Rank rank) { return std::bit_cast<double>(rank >> 1U); }

/// The rows of an edge as one number, which orders edges by their lower and then their higher row.
using EdgeRows = std::uint64_t;

inline EdgeRows edge_rows(Row a, Row b) {
  return (EdgeRows{std::min(a, b)} << 32U) | std::max(a, b);
}

}  // namespace dbscan::detail
