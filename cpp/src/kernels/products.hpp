#pragma once

#include <climits>

#include "kernels/simd.hpp"

namespace dbscan::detail {
namespace {

using Packs = Vec<Pack>;

/// Adds to each lane of `sum` the dot product of that lane's two packs. xsimd has no such step.
Packs add_products(const Packs& sum, const Packs& a, const Packs& b) {
#if defined(__AVX512BW__)
  return sum + Packs(_mm512_madd_epi16(a, b));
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

DBSCAN_KERNEL std::int32_t dot(const std::int16_t* a, const std::int16_t* b, std::size_t size) {
  using Shorts = Vec<std::int16_t>;
  Packs sum(0);
  std::size_t i = 0;
  for (; i + Shorts::size <= size; i += Shorts::size) {
    sum = add_products(sum, xsimd::bitwise_cast<Pack>(Shorts::load_unaligned(a + i)),
                       xsimd::bitwise_cast<Pack>(Shorts::load_unaligned(b + i)));
  }
  std::int32_t total = reduce_add(sum);
  for (; i < size; ++i) total += a[i] * b[i];
  return total;
}

/// |a - b|^2 <= limit is a.b - |b|^2 / 2 >= (|a|^2 - limit) / 2. The halves round in favour of
/// passing, and the rest is exact: no sketch is longer than 2^15, so nothing overflows.
class SketchFilter final : public Filter {
  static constexpr std::size_t lanes = Packs::size;
  static constexpr std::size_t rows_at_once = 4;
  static constexpr std::size_t longest_run = registers / 8;

 public:
  explicit SketchFilter(const SketchFilterSpec& spec) : spec_(spec) {}

  [[nodiscard]] Contact probe(NodeId leaf, Mask rows, NodeId node) const override {
    return spec_.boxes->probe(leaf, rows, node);
  }

  [[nodiscard]] double gap(NodeId leaf, unsigned slot, NodeId node) const override {
    return spec_.boxes->gap(leaf, slot, node);
  }

  // Sketches are never sure, and have too many dimensions for a vicinity.
  [[nodiscard]] bool is_clique(NodeId /*node*/) const override { return false; }
  [[nodiscard]] bool survey(NodeId /*node*/, Vicinity& /*vicinity*/) const override {
    return false;
  }
  std::size_t shortlist(NodeId /*leaf*/, const Vicinity& /*vicinity*/,
                        NodeId* /*out*/) const override {
    return 0;
  }

  DBSCAN_KERNEL void compare(NodeId leaf, Mask rows, NodeId other, Mask columns,
                             Tile& tile) const override {
    const Node a = spec_.queries.nodes[leaf];
    const Node b = spec_.targets.nodes[other];
    const std::size_t width = spec_.targets.width;
    TileWriter writer(tile, columns);

    for_runs<lanes, longest_run, 4>(
        columns, [&]<std::size_t Run>(std::size_t first, Constant<Run>) {
          for_row_groups<rows_at_once>(rows, [&]<std::size_t Rows>(const unsigned* slot,
                                                                   Constant<Rows>) {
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
                  sums[r][v] = add_products(sums[r][v], column, Packs(row_packs[slot[r]]));
                });
              });
            }
            unrolled<Rows>([&](std::size_t r) {
              const Packs least(threshold(a, slot[r]));
              writer.put(slot[r], first,
                         lanes_where<Run>([&](std::size_t v) { return sums[r][v] >= least; }), 0);
            });
          });
        });
    writer.finish();
  }

 private:
  [[nodiscard]] std::int32_t threshold(const Node& leaf, unsigned slot) const {
    const double limit = spec_.limits.outer[slot];
    const double half = ((spec_.queries.squares[leaf.first + slot] - limit) / 2) - 1;
    return static_cast<std::int32_t>(larger<double>(half, INT_MIN));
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
