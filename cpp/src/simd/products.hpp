#pragma once

#include "base/prefetch.hpp"
#include "simd/simd.hpp"

namespace dbscan::detail {
namespace {

using Packs = Vec<Pack>;

/// Adds to each lane of `sum` the dot product of that lane's two packs. xsimd has no such step. The
/// VNNI steps are in assembly because GCC 12 copies every sum round their intrinsics, which halves
/// their speed.
Packs add_products(const Packs& sum, const Packs& a, const Packs& b) {
#if defined(__AVX512BW__)
  __m512i total = sum;
  asm("vpdpwssd %2, %1, %0" : "+v"(total) : "v"(a.data), "v"(b.data));
  return total;
#elif defined(__AVX2__)
  return sum + Packs(_mm256_madd_epi16(a, b));
#elif XSIMD_WITH_SSE2
  return sum + Packs(_mm_madd_epi16(a, b));
#else
  const int16x8_t x = vreinterpretq_s16_s32(a);
  const int16x8_t y = vreinterpretq_s16_s32(b);
  return sum + Packs(vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y)));
#endif
}

struct Int16Products {
  /// Half of any squared distance between two sketches is at most this.
  static constexpr float most_half_square = 0x1.fffffep30F;

  static Packs row(Pack pack) { return {pack}; }
  static Packs add(const Packs& sum, const Packs& column, const Packs& row) {
    return add_products(sum, column, row);
  }
};

#ifdef __AVX512BW__
/// The instruction takes one side as signed bytes, so the 128 is taken off each byte of a row.
struct Int8Products {
  static constexpr float most_half_square = 0x1p30F;

  static Packs row(Pack pack) { return Packs(pack) ^ Packs(static_cast<Pack>(0x80808080U)); }
  static Packs add(const Packs& sum, const Packs& column, const Packs& row) {
    __m512i total = sum;
    asm("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(column.data), "v"(row.data));
    return total;
  }
};
#endif

DBSCAN_KERNEL std::int32_t dot(const std::int16_t* a, const std::int16_t* b, std::size_t size) {
  // Compilers vectorise this, with shorter vectors for what is left over.
  std::int32_t total = 0;
  for (std::size_t i = 0; i < size; ++i) total += a[i] * b[i];
  return total;
}

/// The test |a - b|^2 <= limit is the same as a.b - |b|^2 / 2 >= (|a|^2 - limit) / 2. The halves
/// are rounded so that a pair in doubt passes, and the rest is exact, because nothing overflows.
/// In int8, `query_squares` makes up for the 128 that each byte of a column is stored with.
template <class Products>
class SketchFilter final : public TileFilter {
  static_assert(1.5 * sketch_length_limit * sketch_length_limit < INT32_MAX,
                "a product and half a square must fit, in int16");
  static_assert(4.0 * 255 * 128 * most_sketch_dims < INT32_MAX, "they must fit in int8 too");

  static constexpr std::size_t lanes = Packs::size;
  static constexpr std::size_t rows_at_once = 4;
  static constexpr std::size_t longest_run = registers / 8;
  static constexpr std::size_t line_packs = cache_line / sizeof(Pack);

 public:
  explicit SketchFilter(const SketchFilterSpec& spec) : spec_(spec) {}

  DBSCAN_KERNEL void compare(NodeId leaf, Mask rows, NodeId other, Mask columns,
                             Tile& tile) const override {
    const Node a = spec_.queries.nodes[leaf];
    const Node b = spec_.targets.nodes[other];
    const std::size_t width = spec_.targets.width;
    std::int32_t least[leaf_capacity];
    write_thresholds(a, least);
    // The next leaf is likely to be compared next, and a large table is not in the cache.
    const Pack* next = spec_.targets.packs + ((b.first + b.size) * width);
    const Pack* const end =
        spec_.targets.packs +
        (smaller<std::size_t>(b.first + b.size + leaf_capacity, spec_.targets.nodes[0].size) *
         width);
    TileWriter writer(tile, columns);

    for_runs<lanes, longest_run, 4>(columns, [&]<std::size_t Run>(std::size_t first,
                                                                  Constant<Run>) {
      for_row_groups<rows_at_once>(rows, [&]<std::size_t Rows>(const unsigned* slot,
                                                               Constant<Rows>) {
        for (std::size_t k = 0; k < width * rows_at_once && next < end;
             k += line_packs, next += line_packs) {
          prefetch(next);
        }
        Packs sums[Rows][Run];
        unrolled<Run>([&](std::size_t v) {
          const auto squares =
              Packs::load_unaligned(spec_.targets.squares + b.first + first + (v * lanes));
          unrolled<Rows>([&](std::size_t r) { sums[r][v] = -(squares >> 1); });
        });
        const Pack* row_packs = spec_.queries.packs + (a.first * width);
        const Pack* column_packs = spec_.targets.packs + (b.first * width) + first;
        for (std::size_t k = 0; k < width; ++k, row_packs += a.size, column_packs += b.size) {
          unrolled<Run>([&](std::size_t v) {
            const Packs column = Packs::load_unaligned(column_packs + (v * lanes));
            unrolled<Rows>([&](std::size_t r) {
              sums[r][v] = Products::add(sums[r][v], column, Products::row(row_packs[slot[r]]));
            });
          });
        }
        const auto passes = [&](std::size_t r, const Packs& sum) {
          return sum >= Packs(least[slot[r]]);
        };
        if (!any_in_block(sums, larger<Packs>, passes)) return;
        unrolled<Rows>([&](std::size_t r) {
          writer.put(slot[r], first,
                     lanes_where<Run>([&](std::size_t v) { return passes(r, sums[r][v]); }), 0);
        });
        if (!spec_.writes_squares) return;
        unrolled<Rows>([&](std::size_t r) {
          write_squares(sums[r], a.first + slot[r], b.first + first, &tile.reduced[slot[r]][first]);
        });
      });
    });
    writer.finish();
  }

 private:
  /// Turns a run of sums into squared distances. The last term restores the bit that halving lost.
  template <std::size_t Run>
  void write_squares(const Packs (&sums)[Run], std::size_t query, std::size_t first_target,
                     double* out) const {
    std::int32_t values[Run * lanes];
    unrolled<Run>([&](std::size_t v) { sums[v].store_unaligned(values + (v * lanes)); });
    const double own = spec_.queries.query_squares[query];
    const std::int32_t* theirs = spec_.targets.squares + first_target;
    for (std::size_t i = 0; i < Run * lanes; ++i)
      out[i] = own - (2.0 * values[i]) + (theirs[i] & 1);
  }

  /// Writes the right side of the test for each slot of a leaf.
  void write_thresholds(const Node& leaf, std::int32_t* out) const {
    using Floats = Vec<float>;
    for (std::size_t i = 0; i < leaf_capacity; i += lanes) {
      const Floats half =
          min(Floats::load_unaligned(spec_.limits + i) * 0.5F, Floats(Products::most_half_square));
      const Packs squares = Packs::load_unaligned(spec_.queries.query_squares + leaf.first + i);
      ((squares >> 1) - to_int(half) - 1).store_unaligned(out + i);
    }
  }

  SketchFilterSpec spec_;
};

DBSCAN_KERNEL void multiply(const Matrix& left, const float* panel, float* out) {
  using V = Vec<float>;
  constexpr std::size_t across = panel_width / V::size;
  constexpr std::size_t down = (registers / 2) / across;
  for (std::size_t first = 0; first < left.rows; first += down) {
    const auto row = [&](std::size_t r) { return smaller(first + r, left.rows - 1); };
    V sums[down][across];
    const float* values[down];
    unrolled<down>([&](std::size_t r) {
      values[r] = left.values + (row(r) * left.row_step);
      unrolled<across>([&](std::size_t v) { sums[r][v] = V(0); });
    });
    for (std::size_t k = 0; k < left.columns; ++k) {
      unrolled<across>([&](std::size_t v) {
        const V factor = V::load_unaligned(panel + (k * panel_width) + (v * V::size));
        unrolled<down>([&](std::size_t r) {
          sums[r][v] = fma(V(values[r][k * left.column_step]), factor, sums[r][v]);
        });
      });
    }
    unrolled<down>([&](std::size_t r) {
      unrolled<across>([&](std::size_t v) {
        sums[r][v].store_unaligned(out + (row(r) * panel_width) + (v * V::size));
      });
    });
  }
}

}  // namespace
}  // namespace dbscan::detail
