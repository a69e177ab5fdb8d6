#pragma once

#include "simd/simd.hpp"

namespace dbscan::detail {
namespace {

/// Ranks each value by counting those that are no larger. That takes quadratic time, but it has no
/// branch to mispredict.
DBSCAN_KERNEL double nth_lowest(const double* values, std::size_t size, std::size_t n) {
  using V = Vec<double>;
  using Counts = Vec<std::int64_t>;
  constexpr std::size_t run = 3;
  V lowest(HUGE_VAL);
  for (std::size_t first = 0; first < size; first += run * V::size) {
    V own[run];
    Counts ranks[run];
    unrolled<run>([&](std::size_t v) {
      own[v] = V::load_unaligned(values + first + (v * V::size));
      ranks[v] = Counts(0);
    });
    for (std::size_t i = 0; i < size; ++i) {
      unrolled<run>([&](std::size_t v) {
        ranks[v] = incr_if(ranks[v], xsimd::batch_bool_cast<std::int64_t>(V(values[i]) <= own[v]));
      });
    }
    // A value read from past the end does no harm: with a rank above n, it is not below the answer.
    unrolled<run>([&](std::size_t v) {
      const auto is_above = ranks[v] > Counts(static_cast<std::int64_t>(n));
      lowest = min(lowest, select(xsimd::batch_bool_cast<double>(is_above), own[v], lowest));
    });
  }
  return reduce_min(lowest);
}

}  // namespace
}  // namespace dbscan::detail
