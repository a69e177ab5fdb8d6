#pragma once

#include "simd/simd.hpp"

namespace dbscan::detail {
namespace {

/// Take each function of xsimd to be within 8 roundings. The exponent of a term between 2^-60 and
/// 2^60 is then off by less than 2^-14, and rounding its base adds p * 2^-23. A larger term decides
/// alone, and all the smaller ones that a row can have add up to less than 2^-30.
DBSCAN_KERNEL double power_sum(PowerSumSpec pair) {
  using V = Vec<float>;
  constexpr std::size_t batch = 128;
  double total = 0;
  for (std::size_t first = 0; first < pair.dims && total <= pair.enough; first += batch) {
    const std::size_t size = smaller(batch, pair.dims - first);
    float bases[batch + V::size];
    V(0).store_unaligned(bases + (size / V::size * V::size));
    // Compilers vectorise this. xsimd has no step from two vectors of doubles to one of floats.
    for (std::size_t i = 0; i < size; ++i) {
      double length = magnitude(pair.a[first + i] - pair.b[first + i]);
      if (pair.period != nullptr) length = shorter_way(length, length, pair.period[first + i]);
      bases[i] = static_cast<float>(length * pair.scale);
    }
    V sums(0);
    for (std::size_t i = 0; i < size; i += V::size) {
      const V base = clip(V::load_unaligned(bases + i), V(0x1p-100F), V(0x1p100F));
      sums += exp2(clip(log2(base) * pair.p, V(-100), V(100)));
    }
    total += reduce_add(sums);
  }
  return total;
}

}  // namespace
}  // namespace dbscan::detail
