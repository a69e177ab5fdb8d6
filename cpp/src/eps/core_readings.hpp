#pragma once

#include <cstdint>

#include "eps/ruler.hpp"

namespace dbscan::detail {

/// For each position, the lowest reading at which it is core. It is infinite if that is above
/// `highest`, and 0 for the slots in `settled`, which is by leaf, or null. Moves the progress to
/// `end`.
Buffer<double> core_readings(const Ruler& ruler, std::int64_t min_pts, double highest,
                             const Mask* settled, double end, Team& team);

}  // namespace dbscan::detail
