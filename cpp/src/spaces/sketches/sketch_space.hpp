#pragma once

#include "spaces/space.hpp"

namespace dbscan::detail {

/// The space that filters wide Euclidean rows on short integer vectors. It is null if int16 is too
/// coarse for the rows, or if float32 would be faster.
std::unique_ptr<Space> make_sketch_space(const Dataset& data, std::span<const Row> rows,
                                         const SearchProfile& profile, Team& team);

}  // namespace dbscan::detail
