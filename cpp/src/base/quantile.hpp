#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "base/assert.hpp"

namespace dbscan::detail {

/// The value that the given share of `values` lie below. It reorders them. A NaN, which another
/// thread may have written into the caller's table, counts as infinity.
inline double quantile(std::span<double> values, double share) {
  DBSCAN_ASSERT(!values.empty() && share >= 0 && share < 1);
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::replace_if(values, [](double x) { return std::isnan(x); }, HUGE_VAL);
  std::ranges::nth_element(values, at);
  return *at;
}

/// The median of those `values` that are positive and finite, or 1 if none is.
inline double typical_magnitude(std::vector<double> values) {
  std::erase_if(values, [](double x) { return !(x > 0 && x < HUGE_VAL); });
  return values.empty() ? 1 : quantile(values, 0.5);
}

}  // namespace dbscan::detail
