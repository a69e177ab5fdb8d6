#include "dbscan/zero_rows.hpp"

namespace dbscan::detail {

std::vector<Row> remove_isolated_zero_rows(const Dataset& data, RowList& rows, double radius,
                                           std::int64_t min_pts, Team& team) {
  if (data.formula->zero_row_distance() <= radius) return {};
  const auto is_zero = [&](Row row) { return is_zero_row(data.points, row); };
  const RowList zeros = rows_where(rows.span(), team, is_zero);
  if (zeros.size == 0) return {};
  rows = rows_where(rows.span(), team, [&](Row row) { return !is_zero(row); });
  std::vector<Row> core;
  for (const Row row : zeros.span()) {
    if (data.weight(row) >= static_cast<double>(min_pts)) core.push_back(row);
  }
  return core;
}

}  // namespace dbscan::detail
