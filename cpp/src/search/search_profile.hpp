#pragma once

// What the choice of a space needs to know about each kind of search.

#include <cstdint>
#include <span>

#include "spaces/space.hpp"

namespace dbscan::detail {

/// For searches within `radius` that count up to `min_pts`.
SearchProfile range_profile(const Dataset& data, std::span<const Row> rows, double radius,
                            std::int64_t min_pts);

/// For searches that find the nearest rows, until their weight is `min_pts`.
SearchProfile nearest_profile(const Dataset& data, std::span<const Row> rows, std::int64_t min_pts,
                              Team& team);

}  // namespace dbscan::detail
