#pragma once

#include <numbers>

#include "simd/simd.hpp"

namespace dbscan::detail {
namespace {

/// The coefficients of the Taylor series for the cosine and the sine, in turn: 1/0!, 1/1!, -1/2!,
/// -1/3! and so on. Within 45 degrees, the first term that is left out is below 2^-58.
constexpr double taylor_term(unsigned k) {
  return k < 2 ? 1 : -taylor_term(k - 2) / static_cast<double>(k * (k - 1));
}

static_assert(-taylor_term(18) * 0.013 < 0x1p-58, "0.013 is above (pi / 4)^18");

/// Each step rounds once, as written, so that every instruction set gives the same bits.
DBSCAN_KERNEL void cos_and_sin(const double* degrees, std::size_t size, double* cosines,
                               double* sines) {
  using V = Vec<double>;
  for (std::size_t i = 0; i < size; i += V::size) {
    const V angle = V::load_unaligned(degrees + i);
    const V quarters = floor((angle * (1.0 / 90)) + 4.5) - 4.0;
    const V x = (angle - (quarters * 90.0)) * (std::numbers::pi / 180);
    V cos(0);
    V sin(0);
    [&]<unsigned... K>(std::integer_sequence<unsigned, K...>) {
      constexpr double even[] = {taylor_term(16 - (2 * K))...};
      constexpr double odd[] = {taylor_term(17 - (2 * K))...};
      ((cos = (cos * (x * x)) + even[K], sin = (sin * (x * x)) + odd[K]), ...);
    }(std::make_integer_sequence<unsigned, 9>());
    sin *= x;

    const V quadrant = quarters - (floor(quarters * 0.25) * 4.0);
    const auto turned = quadrant == V(1) || quadrant == V(3);
    const V sign = select(quadrant >= V(2), V(-1), V(1));
    (sign * select(turned, -sin, cos)).store_unaligned(cosines + i);
    (sign * select(turned, cos, sin)).store_unaligned(sines + i);
  }
}

}  // namespace
}  // namespace dbscan::detail
