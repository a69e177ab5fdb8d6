#pragma once

#include "simd/tiles.hpp"

namespace dbscan::detail {
namespace {

// The tile kernel treats an octet as one axis.
using Octets = Vec<Octet>;

struct ManhattanOctets {
  /// The sum of the eight differences. xsimd has no such step.
  static Octets between(const Octets& a, const Octets& b, std::size_t /*axis*/) {
#if defined(__AVX512BW__)
    return _mm512_sad_epu8(a, b);
#elif defined(__AVX2__)
    return _mm256_sad_epu8(a, b);
#elif XSIMD_WITH_SSE2
    return _mm_sad_epu8(a, b);
#else
    return vpaddlq_u32(
        vpaddlq_u16(vpaddlq_u8(vabdq_u8(vreinterpretq_u8_u64(a), vreinterpretq_u8_u64(b)))));
#endif
  }
};

struct ChebyshevOctets {
  using Bytes = Vec<std::uint8_t>;

  /// Returns 0 unless one of the eight differences is beyond `radius`. A sum of these could wrap
  /// round to 0, but that only lets an extra pair through to the next filter.
  [[nodiscard]] Octets between(const Octets& a, const Octets& b, std::size_t /*axis*/) const {
    const auto x = xsimd::bitwise_cast<std::uint8_t>(a);
    const auto y = xsimd::bitwise_cast<std::uint8_t>(b);
    return xsimd::bitwise_cast<Octet>(ssub(x, sadd(y, radius)) | ssub(ssub(y, radius), x));
  }

  Bytes radius;
};

DBSCAN_KERNEL void sift(const SieveSpec& spec, NodeId leaf, Mask rows, NodeId other, Mask columns,
                        Tile& tile) {
  Octet limits[leaf_capacity];
  for (Octet& limit : limits) limit = spec.norm == Norm::l1 ? spec.limit : 0;
  const auto compare = [&](auto axes) {
    compare_tile<Octet, Norm::l1, any_dims>(
        {spec.queries, leaf, rows}, {spec.targets, other, columns}, limits, limits, axes, tile);
  };
  if (spec.norm == Norm::l1) return compare(ManhattanOctets());
  compare(ChebyshevOctets{static_cast<std::uint8_t>(smaller<Octet>(spec.limit, 255))});
}

}  // namespace
}  // namespace dbscan::detail
