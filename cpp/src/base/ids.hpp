#pragma once

#include <cstdint>

namespace dbscan::detail {

/// The number of a row in the caller's table.
using Row = std::uint32_t;

/// The index of a point once the rows have been put in the order of a tree.
using Position = std::uint32_t;

/// The index of a node in a tree. The root is node 0.
using NodeId = std::uint32_t;

/// Stands for a row or a position where there is none. No table is long enough to use this number.
inline constexpr std::uint32_t no_point = UINT32_MAX;

}  // namespace dbscan::detail
