#pragma once

#include "kernels/axes.hpp"

namespace dbscan::detail {
namespace {

/// What `add_term` gives from a sum of zero.
template <Norm N, class V>
V first_term(const V& difference) {
  return N == Norm::l2 ? difference * difference : magnitude(difference);
}

/// `add_axis`, fused where it need not be the deciding formula.
template <Norm N, class V>
V add_term(const V& sum, const V& difference) {
  if constexpr (N == Norm::l2 && std::is_same_v<V, Vec<float>>)
    return fma(difference, difference, sum);
  return add_axis<N>(sum, difference);
}

/// Some points of a leaf: the rows of a tile, or its columns.
template <class T>
struct TileSide {
  TileSide(const ColumnsView<T>& view, NodeId leaf, Mask chosen)
      : values(view.values + (view.nodes[leaf].first * view.dims)),
        size(view.nodes[leaf].size),
        dims(view.dims),
        slots(chosen) {}

  const T* values;
  std::size_t size;
  std::size_t dims;
  Mask slots;
};

/// Sums the differences between each row and each column, and holds them to the rows' limits.
template <class T, Norm N, std::size_t Dims, class Axes>
void sum_tile(const TileSide<T> a, const TileSide<T> b, const T* inner, const T* outer,
              const Axes axes, Tile& tile) {
  using V = Vec<T>;
  constexpr std::size_t lanes = V::size;
  constexpr std::size_t leaf_vectors = leaf_capacity / lanes;

  // With few dimensions a run of columns stays in registers. With more, a block of sums does.
  constexpr std::size_t rows_at_once = Dims == any_dims ? 4 : 1;
  constexpr std::size_t longest_run = Dims == any_dims ? registers / 8 : 8;
  constexpr std::size_t tile_run = longest_run < leaf_vectors ? longest_run : leaf_vectors;
  // Each size of run is more code to compile, so the rarer kernels have fewer.
  constexpr std::size_t run_sizes = Dims == any_dims
                                        ? (std::is_same_v<Axes, StraightAxes<float>> ? 4 : 1)
                                        : (lanes == 16 ? 1 : 2);

  const std::size_t dims = Dims == any_dims ? b.dims : Dims;
  [[maybe_unused]] RowSums* const kept = tile.sums;
  TileWriter writer(tile, b.slots);

  for_runs<lanes, tile_run, run_sizes>(b.slots, [&]<std::size_t Run>(std::size_t first,
                                                                     Constant<Run>) {
    const auto load = [&](std::size_t axis, std::size_t v) {
      return V::load_unaligned(b.values + (axis * b.size) + first + (v * lanes));
    };
    V held[Dims + 1][Run];
    unrolled<Dims>([&](std::size_t axis) {
      unrolled<Run>([&](std::size_t v) { held[axis][v] = load(axis, v); });
    });
    for_row_groups<rows_at_once>(a.slots, [&]<std::size_t Rows>(const unsigned* slot,
                                                                Constant<Rows>) {
      V sums[Rows][Run];
      const auto near = [&](std::size_t r, const T* limits) {
        return lanes_where<Run>([&](std::size_t v) { return sums[r][v] <= V(limits[slot[r]]); });
      };
      const auto any_near = [&] {
        return any_in_block(sums, smaller<V>,
                            [&](std::size_t r, const V& sum) { return sum <= V(outer[slot[r]]); });
      };
      const auto add_axis_to_all = [&](std::size_t axis, auto is_first) {
        unrolled<Run>([&](std::size_t v) {
          const V column = Dims == any_dims ? load(axis, v) : held[axis][v];
          unrolled<Rows>([&](std::size_t r) {
            const V difference = axes.between(column, V(a.values[(axis * a.size) + slot[r]]), axis);
            sums[r][v] = is_first ? first_term<N>(difference) : add_term<N>(sums[r][v], difference);
          });
        });
      };
      add_axis_to_all(0, std::true_type());
      for (std::size_t axis = 1; axis < dims; ++axis) {
        add_axis_to_all(axis, std::false_type());
        // Sums only grow.
        if (Dims == any_dims && axis % 16 == 15 && axis + 8 < dims && !any_near()) return;
      }
      if (Dims == any_dims && !any_near()) return;
      unrolled<Rows>([&](std::size_t r) {
        if constexpr (std::is_same_v<T, double>) {
          if (kept != nullptr)
            unrolled<Run>([&](std::size_t v) {
              sums[r][v].store_unaligned(&kept[slot[r]][first + (v * lanes)]);
            });
        }
        const Mask maybe = near(r, outer);
        writer.put(slot[r], first, maybe,
                   Dims == any_dims || std::is_same_v<T, float> ? near(r, inner) : maybe);
      });
    });
  });
  writer.finish();
}

}  // namespace
}  // namespace dbscan::detail
