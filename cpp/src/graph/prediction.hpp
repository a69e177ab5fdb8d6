#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <dbscan/precomputed.hpp>
#include <limits>
#include <utility>
#include <vector>

#include "graph/distance_checks.hpp"
#include "graph/expansion.hpp"
#include "graph/row_filter.hpp"
#include "parallel/team.hpp"

namespace dbscan::detail {

/// Gives each new row to the cluster that would have taken it in the expansion.
///
/// `options` are the fitted ones, with the times and groups of the new rows.
template <class Rows>
std::vector<std::int64_t> predict_rows(const Rows& rows, const PrecomputedModel& model,
                                       const Options& fitted, const Options& options, Team& team) {
  const RowFilter filter(rows.size(), options, team);
  const EntryRule rule(model.eps, fitted.nan);
  const double radius = fitted.border == Border::noise ? 0 : model.eps;
  std::vector<std::int64_t> labels(rows.size(), noise);
  std::atomic<bool> refused = false;
  team.for_each(rows.size(), grain_of(rows), [&](std::size_t row) {
    std::pair lowest{std::numeric_limits<double>::infinity(), noise};  // A bid and its cluster.
    bool has_nan = false;
    rows.scan(row, radius, [&](std::size_t column, double distance) {
      if (model.missing[column] != 0 && std::isnan(distance)) return;
      if (!rule.is_valid(distance)) refused.store(true, std::memory_order_relaxed);
      has_nan |= std::isnan(distance);
      const std::int64_t cluster = model.core_clusters[column];
      if (cluster == noise || !filter.allows(row, fitted, column)) return;
      const std::pair bid{border_bid(fitted.border, distance), cluster};
      if (bid >= lowest) return;
      lowest = bid;
      labels[row] = model.result.labels[column];
    });
    if (has_nan) labels[row] = noise;
  });
  if (refused) rule.refuse_first_invalid(rows, team);
  return labels;
}

}  // namespace dbscan::detail
