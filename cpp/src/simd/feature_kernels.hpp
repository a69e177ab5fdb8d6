#pragma once

// The kernels for sparse rows and bits, and their arguments. Like kernels.hpp it holds no inline
// code.

#include <cstddef>
#include <cstdint>

#include "base/ids.hpp"

namespace dbscan::detail {

/// One row of bits, and the rows at the positions [first, last) to compare it with.
struct BitScan {
  /// A scan may read this many words past `last`, and write one position more than it finds.
  static constexpr std::size_t padding = 32;

  const std::uint64_t* query;
  const std::uint64_t* planes;  // Word w of the row at position i is `planes[w * stride + i]`.
  std::size_t stride;
  std::size_t words;
  std::size_t first;
  std::size_t last;
  std::size_t limit;  // The most bits in which a row that passes differs from the query.
};

/// Some postings of one feature, and a query that has that feature. All rows have unit length.
struct PostingScan {
  /// A scan may read this many values past the end of each array of the postings.
  static constexpr std::size_t padding = 16;

  const Position* targets;  // They rise.
  const float* values;
  const float* rests;  // The length of a target's later features.
  /// The two halves of a Bloom filter of those features, each of which sets one bit in each half.
  const std::uint32_t* low_signatures;
  const std::uint32_t* high_signatures;
  std::size_t size;
  Position end;  // Targets from here on are not wanted.
  float value;
  /// The signature bits and the squared values of some of the query's later features.
  const std::uint64_t* later_bits;
  const float* later_squares;
  std::size_t later;
  float other_squares;  // The sum of squares of the rest of its later features.
  float least;          // The least cosine that passes.
};

/// The vector code for one instruction set.
struct FeatureKernels {
  /// Lists the targets that pass, each with a bound on its cosine, and returns their number.
  std::size_t (*filter_postings)(const PostingScan&, Position* targets, float* cosines);
  /// Lists the positions that pass, and returns their number.
  std::size_t (*near_bits)(const BitScan&, Position* out);
  std::size_t (*differing_bits)(const std::uint64_t* a, const std::uint64_t* b, std::size_t words);
};

/// Those of the set that `best_kernels` chooses. The AVX-512 ones also need VPOPCNTDQ, so an early
/// CPU with AVX-512 gets those of AVX2.
const FeatureKernels& best_feature_kernels();

extern const FeatureKernels baseline_feature_kernels;
extern const FeatureKernels avx2_feature_kernels;
extern const FeatureKernels avx512_feature_kernels;

}  // namespace dbscan::detail
