#pragma once

// The table of kernels that each instruction set fills in, and their arguments. Like filters.hpp it
// holds no inline code.

#include <cstddef>
#include <cstdint>

#include "base/norm.hpp"
#include "simd/filters.hpp"

namespace dbscan::detail {

/// Coordinates in the order of a tree. A leaf of `size` points has one array of that length for
/// each axis, from `values[first * dims]` on. A kernel may read `leaf_capacity` values from any
/// array. A node's box is its low corner followed by its high one.
template <class T>
struct ColumnsView {
  const Node* nodes;
  const T* values;
  const T* boxes;
  std::size_t dims;
};

/// In float32, rows of more than `most_unblocked_dims` axes are summed `block_dims` axes at a time.
/// A block stays in the cache, and each term of the sum is rounded far fewer times.
inline constexpr std::size_t most_unblocked_dims = 512;
inline constexpr std::size_t block_dims = 128;

/// What an array of limits holds.
enum class LimitsFor : std::uint8_t {
  all_queries,   ///< One value, repeated `leaf_capacity` times.
  each_slot,     ///< A value for each slot of whichever leaf is searching.
  each_position  ///< A value for each query.
};

/// The reduced distances up to which a pair is surely near, and may be near.
template <class T>
struct Limits {
  const T* inner;  // It equals `outer` if there are no close calls, and is null to test boxes only.
  const T* outer;
  LimitsFor kind;
};

/// The arguments of a filter that adds up coordinate differences.
template <class T>
struct NormFilterSpec {
  ColumnsView<T> queries;
  ColumnsView<T> targets;
  Limits<T> limits;
  Norm norm;
  const T* period = nullptr;  // The length of each axis, as in `Formula`.
  double scale = 1;           // In float64 with a period, this multiplies each difference.
  double unit = 1;            // In float32, this multiplies what goes into `Tile::reduced`.
};

/// Two int16 coordinates, or four int8 ones that are stored with 128 added.
using Pack = std::int32_t;

/// A sketch has at most this many coordinates, and an int16 one is shorter than
/// `sketch_length_limit`.
inline constexpr std::size_t most_sketch_dims = 1U << 14U;
inline constexpr std::int32_t sketch_length_limit = 1 << 15;

/// Sketches in the layout of `ColumnsView`, with `width` packs to a point.
struct SketchView {
  const Node* nodes;
  const Pack* packs;
  const std::int32_t* squares;  // By position, each point's squared length.
  /// The same for the point as a query. In int8 that includes twice what the added 128s of a target
  /// contribute to their product.
  const std::int32_t* query_squares;
  std::size_t width;
};

/// The arguments of a filter that takes products of integer sketches. It is never sure of a pair.
struct SketchFilterSpec {
  SketchView queries;
  SketchView targets;
  const float* limits;  // For each slot, the greatest squared distance that passes.
  bool writes_squares;  // Whether `Tile::reduced` gets the squared distances between sketches.
};

/// Eight coordinates of one byte each.
using Octet = std::uint64_t;

/// Two sets of rows in octets, with no boxes, and the greatest length in bytes that passes.
struct SieveSpec {
  ColumnsView<Octet> queries;
  ColumnsView<Octet> targets;
  Octet limit;
  Norm norm;  // It is never the Euclidean one.
};

/// The number of columns in the right side of `Kernels::multiply`.
inline constexpr std::size_t panel_width = 32;

/// A matrix of floats. The steps are counted in values.
struct Matrix {
  const float* values;
  std::size_t rows;
  std::size_t columns;
  std::size_t row_step;
  std::size_t column_step;
};

/// The sum of `(|a - b| * scale)^p` over the axes of two rows.
struct PowerSumSpec {
  const double* a;
  const double* b;
  std::size_t dims;
  const double* period;  // The length of each axis, as in `Formula`, or null.
  double scale;
  float p;
  double enough;  // The sum may stop once it has passed this.
};

/// The arguments of `Kernels::settle_powers`. Powers are taken of differences times `scale`.
struct PowerTileSpec {
  static constexpr double most_p = 512;

  ColumnsView<double> queries;
  ColumnsView<double> targets;
  const double* period;  // The length of each axis, as in `Formula`, or null.
  double p;
  double radius;
  double scale;  // The power of two that brings the radius to between 1 and 2.
  double limit;  // The power of the scaled radius, as the deciding formula works it out.
};

/// The vector code for one instruction set. The caller owns the filters that it makes.
struct Kernels {
  const char* name;
  BoxFilter* (*double_filter)(const NormFilterSpec<double>&);
  BoxFilter* (*float_filter)(const NormFilterSpec<float>&);
  BoxFilter* (*integer_filter)(const NormFilterSpec<std::uint64_t>&);
  TileFilter* (*int16_filter)(const SketchFilterSpec&);
  TileFilter* (*int8_filter)(const SketchFilterSpec&);  // It is null if it would be no faster.
  /// Like `TileFilter::compare`, but only the tile's `hit` and `near` have a meaning.
  void (*sift)(const SieveSpec&, NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile);
  /// The dot product of two int16 vectors whose lengths are at most 2^15.
  std::int32_t (*dot)(const std::int16_t* a, const std::int16_t* b, std::size_t size);
  /// `out = left * panel`, where both `out` and `panel` have rows of `panel_width` floats.
  void (*multiply)(const Matrix& left, const float* panel, float* out);
  /// The value that sorting would put at `n`, among a few dozen. It reads up to 24 past their end.
  double (*nth_lowest)(const double* values, std::size_t size, std::size_t n);
  /// Takes angles within 360 degrees of zero, 8 at a time. Unlike the C library's functions, it
  /// rounds alike on every CPU and is exact at right angles. So each pole is one place, and
  /// longitude 180 is longitude -180.
  void (*cos_and_sin)(const double* degrees, std::size_t size, double* cosines, double* sines);
  /// Takes powers up to 1024. It is off by less than 2^-12 of the sum or of 1, whichever is more,
  /// except that a sum past 2^60 may come out as any other past 2^59.
  double (*power_sum)(PowerSumSpec);
  /// Decides most of the close calls in a tile, just as Minkowski's formula would.
  void (*settle_powers)(const PowerTileSpec&, NodeId leaf, NodeId other, Tile& tile);
};

/// The best kernels that this CPU runs and DBSCAN_SIMD allows.
const Kernels& best_kernels();

extern const Kernels baseline_kernels;
extern const Kernels avx2_kernels;
extern const Kernels avx512_kernels;

}  // namespace dbscan::detail
