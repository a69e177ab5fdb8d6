// Compiled once for each instruction set, like kernels.cpp.

#include "simd/feature_kernels.hpp"

#include "simd/popcounts.hpp"
#include "simd/postings.hpp"

namespace dbscan::detail {

#if defined(__AVX512BW__)
const FeatureKernels avx512_feature_kernels{filter_postings, near_bits, differing_bits};
#elif defined(__AVX2__)
const FeatureKernels avx2_feature_kernels{filter_postings, near_bits, differing_bits};
#else
const FeatureKernels baseline_feature_kernels{filter_postings, near_bits, differing_bits};
#endif

}  // namespace dbscan::detail
