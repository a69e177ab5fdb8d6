#pragma once

#include "spaces/space.hpp"

namespace dbscan::detail {

/// The space whose kernels run the deciding formula itself. It suits every search.
std::unique_ptr<Space> make_float64_space(const Dataset& data, std::span<const Row> rows,
                                          const SearchProfile& profile, Team& team);

/// The same space, but only for discrete rows under Minkowski's formula. Their close calls come in
/// masses, which float64 alone can settle a tile at a time. It is null for any other search.
std::unique_ptr<Space> make_discrete_minkowski_space(const Dataset& data, std::span<const Row> rows,
                                                     const SearchProfile& profile, Team& team);

}  // namespace dbscan::detail
