#pragma once

#include <memory>
#include <span>

#include "features/sparse_rows.hpp"

namespace dbscan::detail {

/// The filter for sparse rows. The arguments are those of `MetricRows::index`.
std::unique_ptr<CandidateIndex> make_inverted_index(const SparseRows& table,
                                                    std::span<const Row> rows, double radius,
                                                    Team& team);

}  // namespace dbscan::detail
