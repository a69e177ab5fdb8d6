#pragma once

#include <memory>
#include <span>

#include "features/bit_rows.hpp"

namespace dbscan::detail {

/// The filter for rows of bits. The arguments are those of `MetricRows::index`.
std::unique_ptr<CandidateIndex> make_bit_index(const BitRows& table, std::span<const Row> rows,
                                               double radius, Team& team);

}  // namespace dbscan::detail
