#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "base/ids.hpp"
#include "parallel/compact.hpp"

namespace dbscan::detail {

/// Some of a table's rows, in any order.
struct RowList {
  [[nodiscard]] std::span<const Row> span() const { return {rows.data(), size}; }

  Buffer<Row> rows;
  std::size_t size = 0;
};

/// Those of `rows` that pass `test`, in the same order.
template <class Test>
RowList rows_where(std::span<const Row> rows, Team& team, const Test& test) {
  RowList kept{Buffer<Row>(rows.size())};
  kept.size = compact(
      rows.size(), team, [&](std::size_t i) { return test(rows[i]); },
      [&](std::size_t from, std::size_t to) { kept.rows[to] = rows[from]; });
  return kept;
}

/// Up to `count` of `rows`, spread evenly. The steps between them vary, so that rows in a repeating
/// pattern, such as a grid, cannot all be sampled at the same point of it.
std::vector<Row> sample_of(std::span<const Row> rows, std::size_t count);

}  // namespace dbscan::detail
