#pragma once

#include "simd/axes.hpp"

namespace dbscan::detail {
namespace {

/// What `add_term` gives from a sum of zero.
template <Norm N, class V>
V first_term(const V& difference) {
  return N == Norm::l2 ? difference * difference : magnitude(difference);
}

/// Like `add_axis`, but with a fused multiply-add in float32, which is not the deciding formula.
template <Norm N, class V>
V add_term(const V& sum, const V& difference) {
  if constexpr (N == Norm::l2 && std::is_same_v<V, Vec<float>>) {
    return fma(difference, difference, sum);
  }
  return add_axis<N>(sum, difference);
}

/// Combines the reduced distances over two sets of axes.
template <Norm N, class V>
V add_block(const V& total, const V& block) {
  return N == Norm::linf ? larger(total, block) : total + block;
}

/// Writes a run of reduced distances in float64. Those of float32 are multiplied by `unit`.
template <class V, std::size_t Run>
void store_reduced(const V (&sums)[Run], [[maybe_unused]] double unit, double* out) {
  if constexpr (std::is_same_v<V, Vec<double>>) {
    unrolled<Run>([&](std::size_t v) { sums[v].store_unaligned(out + (v * V::size)); });
  } else if constexpr (std::is_same_v<V, Vec<float>>) {
    // Compilers vectorise the loop. xsimd has no step from a vector of floats to two of doubles.
    float values[Run * V::size];
    unrolled<Run>([&](std::size_t v) { sums[v].store_unaligned(values + (v * V::size)); });
    for (std::size_t i = 0; i < Run * V::size; ++i) out[i] = values[i] * unit;
  }
}

/// Some points of a leaf: the rows of a tile, or its columns.
template <class T>
struct TileSide {
  TileSide(const ColumnsView<T>& view, NodeId leaf, Mask chosen)
      : values(view.values + (view.nodes[leaf].first * view.dims)),
        size(view.nodes[leaf].size),
        dims(view.dims),
        slots(chosen) {}

  /// The same points on `count` of their axes, from the `first` on.
  [[nodiscard]] TileSide on_axes(std::size_t first, std::size_t count) const {
    TileSide part = *this;
    part.values += first * size;
    part.dims = count;
    return part;
  }

  const T* values;
  std::size_t size;
  std::size_t dims;
  Mask slots;
};

/// Works out the reduced distance between each row and each column, and compares it with the row's
/// limits.
template <class T, Norm N, std::size_t Dims, class Axes>
void compare_tile(const TileSide<T> a, const TileSide<T> b, const T* inner, const T* outer,
                  const Axes axes, Tile& tile, [[maybe_unused]] double unit = 1) {
  using V = Vec<T>;
  constexpr std::size_t lanes = V::size;
  constexpr std::size_t leaf_vectors = leaf_capacity / lanes;

  // With few dimensions a run of columns stays in registers. With more, a block of sums does.
  constexpr std::size_t rows_at_once = Dims == any_dims ? 4 : 1;
  constexpr std::size_t longest_run = Dims == any_dims ? registers / 8 : 8;
  constexpr std::size_t tile_run = longest_run < leaf_vectors ? longest_run : leaf_vectors;
  // Each size of run is more code to compile, so the rarer kernels have fewer.
  constexpr std::size_t run_sizes =
      Dims == any_dims ? (std::is_same_v<Axes, OpenAxes<float>> ? 4 : 1) : (lanes == 16 ? 1 : 2);

  const std::size_t dims = Dims == any_dims ? b.dims : Dims;
  [[maybe_unused]] TileRow* const kept = tile.reduced;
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
        // Sums only grow, so a block with no near pair so far will have none.
        if (Dims == any_dims && axis % 16 == 15 && axis + 8 < dims && !any_near()) return;
      }
      if (Dims == any_dims && !any_near()) return;
      unrolled<Rows>([&](std::size_t r) {
        const Mask maybe = near(r, outer);
        if (kept != nullptr && (maybe != 0 || Dims != any_dims)) {
          store_reduced(sums[r], unit, &kept[slot[r]][first]);
        }
        writer.put(slot[r], first, maybe,
                   Dims == any_dims || std::is_same_v<T, float> ? near(r, inner) : maybe);
      });
    });
  });
  writer.finish();
}

/// Does the same for wide rows in float32, a block of axes at a time. It adds the blocks up in
/// float64, and drops each pair as soon as its total is past the outer limit.
/// `compare_block(first_axis, rows, columns, part)` must fill `part` as `compare_tile` does.
/// It is not inlined, so that narrow rows do not pay for its large stack frame.
template <Norm N, class CompareBlock>
[[gnu::noinline]] void compare_in_blocks(Mask rows, Mask columns, std::size_t dims,
                                         const float* inner, const float* outer, double unit,
                                         Tile& tile, const CompareBlock& compare_block) {
  using V = Vec<double>;
  constexpr std::size_t vectors = leaf_capacity / V::size;
  V totals[leaf_capacity][vectors];
  TileRow sums[leaf_capacity];
  Tile part;
  part.reduced = sums;
  const auto within = [&](unsigned row, double limit) {
    return lanes_where<vectors>([&](std::size_t v) { return totals[row][v] <= V(limit * unit); });
  };

  tile.hit = rows;
  for_slots(tile.hit, [&](unsigned row) {
    tile.near[row] = columns;
    unrolled<vectors>([&](std::size_t v) {
      totals[row][v] = V(0);
      V(0).store_unaligned(&sums[row][v * V::size]);
    });
  });
  for (std::size_t axis = 0; axis < dims && tile.hit != 0; axis += block_dims) {
    compare_block(axis, tile.hit, columns, part);
    columns = 0;
    tile.hit = slots_where(part.hit, [&](unsigned row) {
      unrolled<vectors>([&](std::size_t v) {
        totals[row][v] = add_block<N>(totals[row][v], V::load_unaligned(&sums[row][v * V::size]));
      });
      tile.near[row] &= part.near[row] & within(row, outer[row]);
      columns |= tile.near[row];
      return tile.near[row] != 0;
    });
  }
  for_slots(tile.hit, [&](unsigned row) {
    tile.sure[row] = tile.near[row] & within(row, inner[row]);
    for (std::size_t v = 0; v < vectors && tile.reduced != nullptr; ++v) {
      totals[row][v].store_unaligned(&tile.reduced[row][v * V::size]);
    }
  });
}

}  // namespace
}  // namespace dbscan::detail
