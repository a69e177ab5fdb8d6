#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "base/errors.hpp"
#include "parallel/team.hpp"
#include "table/read_rows.hpp"
#include "table/usable_rows.hpp"

namespace dbscan::detail {

/// Calls `work(row, values)` in parallel for each row of a dense table.
template <class Work>
void for_dense_rows(const Points& points, Team& team, const Work& work) {
  const bool has_large_integers = points.scalar == Scalar::int64 || points.scalar == Scalar::uint64;
  team.for_ranges(
      points.rows, rows_per_piece(points.columns), [&](std::size_t first, std::size_t last) {
        if (has_large_integers && !all_usable(points, first, last)) {
          refuse("points has an integer beyond 2^53; if these are hashes, pass them as Bits");
        }
        std::vector<Row> rows(last - first);
        std::iota(rows.begin(), rows.end(), static_cast<Row>(first));
        Buffer<double> values(rows.size() * points.columns);
        read_rows(points, rows, values.data(), points.columns);
        for (const Row row : rows) {
          work(row,
               std::span<const double>(&values[(row - first) * points.columns], points.columns));
        }
      });
}

}  // namespace dbscan::detail
