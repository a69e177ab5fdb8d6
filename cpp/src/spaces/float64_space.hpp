#pragma once

#include "spaces/space.hpp"

namespace dbscan::detail {

/// The space whose kernels run the deciding formula itself. It suits every search.
std::unique_ptr<Space> make_float64_space(const Dataset& data, std::span<const Row> rows,
                                          const SearchProfile& profile, Team& team);

}  // namespace dbscan::detail
