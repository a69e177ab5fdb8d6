#pragma once

// The filter over one list of an inverted index.

#include "simd/feature_kernels.hpp"
#include "simd/simd.hpp"

namespace dbscan::detail {
namespace {

/// If a query and a target share no earlier feature, their cosine is the product of their values
/// for this feature, plus that of their later features. By Cauchy's inequality the second is at
/// most the length of the target's later features, times the length of those of the query's that
/// the target's signature does not rule out.
DBSCAN_KERNEL inline std::size_t filter_postings(const PostingScan& spec, Position* targets,
                                                 float* cosines) {
  using Floats = Vec<float>;
  using Numbers = Vec<std::uint32_t>;
  static_assert(Floats::size <= PostingScan::padding);
  std::size_t found = 0;
  for (std::size_t at = 0; at < spec.size; at += Floats::size) {
    const Numbers low_unset = ~Numbers::load_unaligned(spec.low_signatures + at);
    const Numbers high_unset = ~Numbers::load_unaligned(spec.high_signatures + at);
    Floats shared(spec.other_squares);
    for (std::size_t i = 0; i < spec.later; ++i) {
      const Numbers low(static_cast<std::uint32_t>(spec.later_bits[i]));
      const Numbers high(static_cast<std::uint32_t>(spec.later_bits[i] >> 32U));
      const auto may_have = ((low_unset & low) | (high_unset & high)) == Numbers(0);
      shared =
          select(xsimd::batch_bool_cast<float>(may_have), shared + spec.later_squares[i], shared);
    }
    const Floats bounds = fma(sqrt(shared), Floats::load_unaligned(spec.rests + at),
                              Floats::load_unaligned(spec.values + at) * spec.value);
    Mask wanted = (Numbers::load_unaligned(spec.targets + at) < Numbers(spec.end)).mask();
    const bool is_last = wanted != first_slots(Floats::size);
    wanted &= first_slots(smaller(spec.size - at, Floats::size));
    if (Mask passed = wanted & (bounds >= Floats(spec.least)).mask(); passed != 0) {
      float lanes[Floats::size];
      bounds.store_unaligned(lanes);
      for_slots(passed, [&](unsigned lane) {
        targets[found] = spec.targets[at + lane];
        cosines[found++] = lanes[lane];
      });
    }
    if (is_last) break;
  }
  return found;
}

}  // namespace
}  // namespace dbscan::detail
