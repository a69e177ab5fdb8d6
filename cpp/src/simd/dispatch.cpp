#include <cstdlib>
#include <dbscan/cluster.hpp>
#include <string_view>
#include <xsimd/xsimd.hpp>

#include "base/errors.hpp"
#include "simd/feature_kernels.hpp"
#include "simd/kernels.hpp"

#if XSIMD_WITH_SSE2
#include <cpuid.h>
#endif

namespace dbscan {
namespace detail {

TileFilter::TileFilter() = default;
TileFilter::~TileFilter() = default;
BoxFilter::BoxFilter() = default;
BoxFilter::~BoxFilter() = default;

const Kernels& best_kernels() {
  const char* setting = std::getenv("DBSCAN_SIMD");
  const std::string_view cap = setting != nullptr && *setting != '\0' ? setting : "avx512";
  if (cap != "avx512" && cap != "avx2" && cap != "sse2" && cap != "neon") {
    refuse("DBSCAN_SIMD must be avx512, avx2, sse2 or neon, not '", cap, "'");
  }
#if XSIMD_WITH_SSE2
  static const auto cpu = xsimd::available_architectures();
  if (cap == "avx512" && cpu.avx512vnni_bw && cpu.avx512bw && cpu.avx512dq && cpu.avx512cd) {
    return avx512_kernels;
  }
  if (cap.starts_with("avx") && cpu.fma3_avx2) return avx2_kernels;
#endif
  return baseline_kernels;
}

const FeatureKernels& best_feature_kernels() {
  [[maybe_unused]] const Kernels& best = best_kernels();
#if XSIMD_WITH_SSE2
  static const bool has_vector_popcount = [] {
    unsigned unused = 0;
    unsigned flags = 0;
    __get_cpuid_count(7, 0, &unused, &unused, &flags, &unused);
    return (flags & bit_AVX512VPOPCNTDQ) != 0;
  }();
  if (&best == &avx512_kernels && has_vector_popcount) return avx512_feature_kernels;
  if (&best != &baseline_kernels) return avx2_feature_kernels;
#endif
  return baseline_feature_kernels;
}

}  // namespace detail

const char* instruction_set() { return detail::best_kernels().name; }

}  // namespace dbscan
