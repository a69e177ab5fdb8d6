#pragma once

// What the passes and the kernels of each instruction set share. It holds no inline code, which
// the linker could take from a unit built for another instruction set.

#include <cstddef>
#include <cstdint>

#include "index/node.hpp"
#include "metrics/norm.hpp"

namespace dbscan::detail {

/// Up to here each number of dimensions has kernels of its own.
inline constexpr std::size_t few_dims = 3;

/// How the points of a leaf stand to the box of a node.
struct Contact {
  Mask some;  // These may have a neighbour in it.
  Mask all;   // Those of `some` that have all of it within reach.
};

/// A sum for each column, and room for a last run of vectors to overshoot.
using RowSums = double[leaf_capacity * 3 / 2];

/// How the points of one leaf, the rows, stand to those of another, the columns.
struct Tile {
  Mask hit;                  // The rows with anything in `near`. Only these are written.
  Mask near[leaf_capacity];  // For each row, the columns that may be its neighbours,
  Mask sure[leaf_capacity];  // and those of them that are. The rest are close calls.
  RowSums* sums = nullptr;   // If given, a float64 filter also stores the sums of `near` here.
};

/// Target nodes that hold all that is within reach of a query node, from left to right. Each is a
/// leaf, or small enough for one point to reach all of it.
struct Vicinity {
  static constexpr std::size_t capacity = 256;

  // Their boxes, in the filter's type, with an array for each coordinate of either corner.
  alignas(64) double float64[2 * few_dims][capacity];
  alignas(64) float float32[2 * few_dims][capacity];
  NodeId nodes[capacity];
  std::size_t size;
};

class Filter;

/// Further filters that neighbours must pass.
struct Gates {
  const Filter* filters[2];
  std::size_t size;
};

/// Tests leaves of one tree, the queries, against nodes of another or the same, the targets.
class Filter {
 public:
  Filter();
  virtual ~Filter();
  Filter(const Filter&) = delete;
  Filter& operator=(const Filter&) = delete;

  [[nodiscard]] virtual Contact probe(NodeId leaf, Mask rows, NodeId node) const = 0;

  /// The sum of the differences between one point and the box of a node.
  [[nodiscard]] virtual double gap(NodeId leaf, unsigned slot, NodeId node) const = 0;

  /// Neither mask may be empty.
  virtual void compare(NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile) const = 0;

  /// Whether the boxes of a query node and a target node leave room for neighbours.
  [[nodiscard]] virtual bool touches(NodeId query, NodeId target) const = 0;

  /// Whether all points of a target node are surely neighbours of each other.
  [[nodiscard]] virtual bool is_clique(NodeId node) const = 0;

  /// Finds the vicinity of a query node. Returns false if it is too large to list, and always past
  /// `few_dims`, with limits that are not uniform, or with close calls in float64.
  [[nodiscard]] virtual bool survey(NodeId node, Gates gates, Vicinity& vicinity) const = 0;

  /// Lists the nodes of a vicinity that the box of a leaf reaches, and returns their number.
  virtual std::size_t shortlist(NodeId leaf, const Vicinity& vicinity, NodeId* out) const = 0;
};

/// A leaf of `size` points has one array of that length for each axis, from `first * dims` on. A
/// whole leaf's worth may be read from any array. A box is its low corner, then its high one.
template <class T>
struct ColumnsView {
  const Node* nodes;
  const T* values;
  const T* boxes;
  std::size_t dims;
};

/// Whose limits an array holds: a leaf's worth of one value, one for each slot of whichever leaf
/// searches, or one for each position.
enum class Spread : std::uint8_t { uniform, by_slot, by_position };

/// The `Band` of each query point.
template <class T>
struct Limits {
  const T* inner;  // The same pointer as `outer` if there are no close calls; null to probe only.
  const T* outer;
  Spread spread;
};

/// A filter that sums coordinate differences.
template <class T>
struct NormFilterSpec {
  ColumnsView<T> queries;
  ColumnsView<T> targets;
  Limits<T> limits;
  Norm norm;
  const T* period;  // As in `Formula`, or null.
  double scale;     // For float64 only.
};

/// Two int16 coordinates, or four int8 ones that are stored plus 128.
using Pack = std::int32_t;

/// The layout of `ColumnsView`, in packs.
struct SketchView {
  const Node* nodes;
  const Pack* packs;
  const std::int32_t* squares;      // By position, each point's squared length,
  const std::int32_t* row_squares;  // and the same plus twice what the 128s add to its products.
  std::size_t width;
};

/// A filter that takes products of integer sketches. It is never sure.
struct SketchFilterSpec {
  SketchView queries;
  SketchView targets;
  const float* limits;  // By slot.
  const Filter* boxes;  // Answers `probe`.
};

/// Eight coordinates, a byte each.
using Octet = std::uint64_t;

/// Two sets of rows in octets, with no boxes, and the greatest length in bytes that passes.
struct SieveSpec {
  ColumnsView<Octet> queries;
  ColumnsView<Octet> targets;
  Octet limit;
  Norm norm;  // Not the Euclidean one.
};

/// The number of columns in the right side of `Kernels::multiply`.
inline constexpr std::size_t panel_width = 32;

/// A matrix of floats. The steps are in values.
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
  const double* period;  // As in `Formula`, or null.
  double scale;
  float p;
  double enough;  // A sum that passes this may stop there.
};

/// The vector code for one instruction set. The caller owns the filters that it makes.
struct Kernels {
  const char* name;
  Filter* (*double_filter)(const NormFilterSpec<double>&);
  Filter* (*float_filter)(const NormFilterSpec<float>&);
  Filter* (*integer_filter)(const NormFilterSpec<std::uint64_t>&);
  Filter* (*int16_filter)(const SketchFilterSpec&);
  Filter* (*int8_filter)(const SketchFilterSpec&);  // Null if it would be no faster.
  /// As `Filter::compare`, but of the tile only `hit` and `near` have a meaning.
  void (*sift)(const SieveSpec&, NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile);
  /// The dot product of int16 vectors no longer than 2^15.
  std::int32_t (*dot)(const std::int16_t* a, const std::int16_t* b, std::size_t size);
  /// `out = left * panel`, where both `out` and `panel` have rows of `panel_width` floats.
  void (*multiply)(const Matrix& left, const float* panel, float* out);
  /// The value that sorting would put at `n`, among a few dozen. It reads up to 24 past their end.
  double (*nth_lowest)(const double* values, std::size_t size, std::size_t n);
  /// For angles within 360 degrees of zero, 8 at a time. Unlike the C library's functions it is
  /// exact at right angles, so each pole is one place and 180 is -180, and it rounds alike on every
  /// CPU.
  void (*cos_and_sin)(const double* degrees, std::size_t size, double* cosines, double* sines);
  /// For powers up to 1024. It is off by less than 2^-12 of the sum or of 1, whichever is more,
  /// except that a sum past 2^60 may come out as any other past 2^59.
  double (*power_sum)(PowerSumSpec);
};

/// The best kernels that this CPU runs and DBSCAN_SIMD allows.
const Kernels& best_kernels();

extern const Kernels baseline_kernels;
extern const Kernels avx2_kernels;
extern const Kernels avx512_kernels;

}  // namespace dbscan::detail
