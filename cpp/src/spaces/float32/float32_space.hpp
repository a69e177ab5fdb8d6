#pragma once

#include "spaces/space.hpp"

namespace dbscan::detail {

/// The space that filters on coordinates rounded to float32. It is null if float32 cannot resolve
/// the search's radius at the distance where most rows lie, or would be no faster than float64.
std::unique_ptr<Space> make_float32_space(const Dataset& data, std::span<const Row> rows,
                                          const SearchProfile& profile, Team& team);

}  // namespace dbscan::detail
