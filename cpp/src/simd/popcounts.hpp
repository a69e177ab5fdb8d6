#pragma once

// Counting the bits in which rows differ. The AVX-512 version needs VPOPCNTDQ, which the rest of
// that set does not imply, so these kernels are chosen by `best_feature_kernels`.

#include "simd/feature_kernels.hpp"
#include "simd/simd.hpp"

// Before version 19, clang-cl declares only the intrinsics that the unit's flags enable.
#if defined(_MSC_VER) && defined(__AVX512BW__)
#include <avx512vpopcntdqintrin.h>
#endif

#ifdef __AVX512BW__
#define DBSCAN_POPCOUNT __attribute__((target("avx512vpopcntdq")))
#else
#define DBSCAN_POPCOUNT
#endif

namespace dbscan::detail {
namespace {

using Words = Vec<std::int64_t>;

/// The number of set bits in each lane.
DBSCAN_POPCOUNT inline Words count_lanes(const Words& words) {
#if defined(__AVX512BW__)
  return _mm512_popcnt_epi64(words);
#elif defined(__AVX2__)
  // Each half of a byte looks up its count, and the bytes of a lane are then added up.
  const __m256i counts =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
  const __m256i nibble = _mm256_set1_epi8(0x0F);
  const __m256i low = _mm256_shuffle_epi8(counts, _mm256_and_si256(words, nibble));
  const __m256i high =
      _mm256_shuffle_epi8(counts, _mm256_and_si256(_mm256_srli_epi64(words, 4), nibble));
  return _mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256());
#elif XSIMD_WITH_SSE2
  // The counts of pairs of bits, then of nibbles, then of bytes.
  auto sums = xsimd::bitwise_cast<std::uint64_t>(words);
  sums -= (sums >> 1) & 0x5555555555555555U;
  sums = (sums & 0x3333333333333333U) + ((sums >> 2) & 0x3333333333333333U);
  return _mm_sad_epu8((sums + (sums >> 4)) & 0x0F0F0F0F0F0F0F0FU, _mm_setzero_si128());
#else
  const uint8x16_t bytes = vcntq_u8(vreinterpretq_u8_s64(words));
  return vreinterpretq_s64_u64(vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(bytes))));
#endif
}

inline Words load_words(const std::uint64_t* words) {
  return Words::load_unaligned(reinterpret_cast<const std::int64_t*>(words));
}

/// `words` is a constant where it is small, so that the query stays in registers.
template <class Size>
std::size_t scan_planes(const BitScan spec, Size words, Position* out) {
  constexpr std::size_t run = 4;
  static_assert(run * Words::size <= BitScan::padding);
  // Each sum starts below zero, and stays there if its row is near.
  const Words start(-1 - static_cast<std::int64_t>(spec.limit));
  std::size_t found = 0;
  for (std::size_t at = spec.first - (spec.first % Words::size); at < spec.last;
       at += run * Words::size) {
    Words sums[run];
    unrolled<run>([&](std::size_t v) { sums[v] = start; });
    for (std::size_t word = 0; word < words; ++word) {
      const Words query(static_cast<std::int64_t>(spec.query[word]));
      const std::uint64_t* plane = spec.planes + (word * spec.stride) + at;
      unrolled<run>([&](std::size_t v) {
        sums[v] += count_lanes(load_words(plane + (v * Words::size)) ^ query);
      });
    }
    if (none((sums[0] | sums[1] | sums[2] | sums[3]) < Words(0))) continue;
    for (Mask near = lanes_where<run>([&](std::size_t v) { return sums[v] < Words(0); });
         near != 0;) {
      const std::size_t position = at + pop_lowest(near);
      out[found] = static_cast<Position>(position);
      found += position >= spec.first && position < spec.last ? 1 : 0;
    }
  }
  return found;
}

DBSCAN_POPCOUNT DBSCAN_KERNEL inline std::size_t near_bits(const BitScan& spec, Position* out) {
  switch (spec.words) {
    case 1:
      return scan_planes(spec, Constant<1>(), out);
    case 2:
      return scan_planes(spec, Constant<2>(), out);
    case 3:
      return scan_planes(spec, Constant<3>(), out);
    case 4:
      return scan_planes(spec, Constant<4>(), out);
    default:
      return scan_planes(spec, spec.words, out);
  }
}

DBSCAN_POPCOUNT DBSCAN_KERNEL inline std::size_t differing_bits(const std::uint64_t* a,
                                                                const std::uint64_t* b,
                                                                std::size_t words) {
  std::size_t total = 0;
  std::size_t i = 0;
  if (words >= Words::size) {
    Words sums(0);
    for (; i + Words::size <= words; i += Words::size) {
      sums += count_lanes(load_words(a + i) ^ load_words(b + i));
    }
    total = static_cast<std::size_t>(reduce_add(sums));
  }
  for (; i < words; ++i) total += count(a[i] ^ b[i]);
  return total;
}

}  // namespace
}  // namespace dbscan::detail
