#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/cluster.hpp>

#include "graph/distinct_rows.hpp"
#include "graph/row_index.hpp"

namespace dbscan::detail {

/// Whether core row `a` wins a tie in distance against `b`: by the smallest coordinates, then the
/// earliest time, then the lowest row.
bool wins_tie(const ConstrainedRows& table, Row a, Row b);

/// DBSCAN over the stream of neighbouring pairs that a `RowIndex` yields. It writes every row of
/// the table, and returns the number of clusters.
std::size_t cluster_pairs(Output output, const ConstrainedRows& table, const DistinctRows& distinct,
                          const CoreRule& rule, double eps, Border border, Team& team);

}  // namespace dbscan::detail
