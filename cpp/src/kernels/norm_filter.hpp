#pragma once

#include "kernels/axes.hpp"

namespace dbscan::detail {
namespace {

constexpr std::size_t any_dims = 0;

/// Sums coordinate differences. In float64 each lane is the deciding formula, bit for bit. In
/// float32 the limits leave room for the rounding. Only `any_dims` reports close calls.
template <class T, Norm N, std::size_t Dims, class Axes>
class NormFilter final : public Filter {
  using V = Vec<T>;
  static constexpr std::size_t lanes = V::size;
  static constexpr std::size_t leaf_vectors = leaf_capacity / lanes;

  // With few dimensions a run of columns stays in registers. With more, a block of sums does.
  static constexpr std::size_t rows_at_once = Dims == any_dims ? 4 : 1;
  static constexpr std::size_t longest_run = Dims == any_dims ? registers / 8 : 8;
  static constexpr std::size_t tile_run = longest_run < leaf_vectors ? longest_run : leaf_vectors;
  // Each size of run is more code to compile, so the rarer kernels have fewer.
  static constexpr bool common =
      Dims == any_dims ? std::is_same_v<T, float> : N == Norm::l2 && registers == 32;
  static constexpr std::size_t run_sizes = common ? 4 : Dims == any_dims ? 1 : 2;
  static constexpr std::size_t probe_run = Dims == any_dims ? 4 : 16 / lanes;

 public:
  explicit NormFilter(const NormFilterSpec<T>& spec)
      : queries_(spec.queries), targets_(spec.targets), limits_(spec.limits), axes_(spec) {}

  [[nodiscard]] DBSCAN_KERNEL Contact probe(NodeId leaf, Mask rows, NodeId node) const override {
    const Node& points = queries_.nodes[leaf];
    const T* box = targets_.boxes + (node * dims() * 2);
    const auto least = [&](auto a, auto b, std::size_t axis) { return axes_.gap(a, b, axis); };
    const auto greatest = [&](auto a, auto b, std::size_t axis) { return axes_.span(a, b, axis); };
    const T* own = queries_.boxes + (leaf * dims() * 2);
    const bool by_boxes = Dims != any_dims && limits_.spread == Spread::uniform;
    if (by_boxes && box_sum(own, box, least) > *limits_.outer) return {0, 0};
    // In many dimensions, a test of a fork of two or three leaves costs more than it spares.
    const Node& target = targets_.nodes[node];
    if (Dims == any_dims && target.children != 0 && target.size <= 2 * leaf_capacity)
      return {rows, 0};
    const bool small = limits_.inner != nullptr && limits_.spread != Spread::by_slot &&
                       could_fit(box, limits_of(points, limits_.inner)[lowest(rows)]);
    if (small && by_boxes && box_sum(own, box, greatest) <= *limits_.inner) return {rows, rows};
    const Mask some = within(points, rows, box, limits_.outer, least);
    return {some, small && some != 0 ? within(points, some, box, limits_.inner, greatest) : 0};
  }

  [[nodiscard]] double gap(NodeId leaf, unsigned slot, NodeId node) const override {
    const Node& points = queries_.nodes[leaf];
    const T* point = queries_.values + (points.first * dims()) + slot;
    const T* box = targets_.boxes + (node * dims() * 2);
    T sum = 0;
    for (std::size_t axis = 0; axis < dims(); ++axis) {
      sum = add_axis<N>(sum, axes_.gap(point[axis * points.size],
                                       Interval<T>{box[axis], box[dims() + axis]}, axis));
    }
    return static_cast<double>(sum);
  }

  DBSCAN_KERNEL void compare(NodeId leaf, Mask rows, NodeId other, Mask columns,
                             Tile& tile) const override {
    const Node a = queries_.nodes[leaf];
    const Node b = targets_.nodes[other];
    const T* row_values = queries_.values + (a.first * dims());
    const T* column_values = targets_.values + (b.first * dims());
    const T* inner = limits_of(a, limits_.inner);
    const T* outer = limits_of(a, limits_.outer);
    const Axes axes = axes_;
    [[maybe_unused]] RowSums* const kept = tile.sums;
    TileWriter writer(tile, columns);

    for_runs<lanes, tile_run, run_sizes>(columns, [&]<std::size_t Run>(std::size_t first,
                                                                       Constant<Run>) {
      for_row_groups<rows_at_once>(rows, [&]<std::size_t Rows>(const unsigned* slot,
                                                               Constant<Rows>) {
        V sums[Rows][Run];
        const auto near = [&](std::size_t r, const T* limits) {
          return lanes_where<Run>([&](std::size_t v) { return sums[r][v] <= V(limits[slot[r]]); });
        };
        const auto add_axis_to_all = [&](std::size_t axis, auto is_first) {
          unrolled<Run>([&](std::size_t v) {
            const V column =
                V::load_unaligned(column_values + (axis * b.size) + first + (v * lanes));
            unrolled<Rows>([&](std::size_t r) {
              const V difference =
                  axes.between(column, V(row_values[(axis * a.size) + slot[r]]), axis);
              sums[r][v] = is_first ? start(difference) : add(sums[r][v], difference);
            });
          });
        };
        add_axis_to_all(0, std::true_type());
        for (std::size_t axis = 1; axis < dims(); ++axis) {
          add_axis_to_all(axis, std::false_type());
          if (Dims == any_dims && axis % 16 == 15 && axis + 8 < dims()) {
            Mask alive = 0;  // Sums only grow.
            unrolled<Rows>([&](std::size_t r) { alive |= near(r, outer); });
            if (((alive << first) & columns) == 0) break;
          }
        }
        unrolled<Rows>([&](std::size_t r) {
          if constexpr (std::is_same_v<T, double>) {
            if (kept != nullptr)
              unrolled<Run>([&](std::size_t v) {
                sums[r][v].store_unaligned(&kept[slot[r]][first + (v * lanes)]);
              });
          }
          const Mask maybe = near(r, outer);
          writer.put(slot[r], first, maybe, Dims == any_dims ? near(r, inner) : maybe);
        });
      });
    });
    writer.finish();
  }

 private:
  [[nodiscard]] std::size_t dims() const { return Dims == any_dims ? targets_.dims : Dims; }

  [[nodiscard]] const T* limits_of(const Node& leaf, const T* limits) const {
    return limits_.spread == Spread::by_position ? limits + leaf.first : limits;
  }

  /// What `add` gives from a sum of zero.
  static V start(const V& difference) {
    return N == Norm::l2 ? difference * difference : magnitude(difference);
  }

  static V add(const V& sum, const V& difference) {
    if constexpr (N == Norm::l2 && std::is_same_v<T, float>)
      return fma(difference, difference, sum);
    return add_axis<N>(sum, difference);
  }

  template <class Difference>
  T box_sum(const T* a, const T* b, const Difference& difference) const {
    T sum = 0;
    for (std::size_t axis = 0; axis < dims(); ++axis) {
      sum = add_axis<N>(sum, difference(Interval<T>{a[axis], a[dims() + axis]},
                                        Interval<T>{b[axis], b[dims() + axis]}, axis));
    }
    return sum;
  }

  /// Whether a point at the middle of `box` would have all of it within `limit`.
  bool could_fit(const T* box, T limit) const {
    T sum = 0;
    for (std::size_t axis = 0; axis < dims() && (Dims != any_dims || sum <= limit); ++axis) {
      sum = add_axis<N>(sum, axes_.between((box[dims() + axis] - box[axis]) / 2, T{0}, axis));
    }
    return sum <= limit;
  }

  /// Those of `rows` whose differences from `box` sum to at most their limits.
  template <class Difference>
  Mask within(const Node& leaf, Mask rows, const T* box, const T* limits,
              const Difference& difference) const {
    const T* values = queries_.values + (leaf.first * dims());
    Mask found = 0;
    for (std::size_t first = 0; first < leaf.size; first += probe_run * lanes) {
      if (Dims == any_dims && ((rows >> first) & first_slots(probe_run * lanes)) == 0) continue;
      V sums[probe_run];
      const auto add_axis_to_all = [&](std::size_t axis, auto is_first) {
        const Interval<V> side{V(box[axis]), V(box[dims() + axis])};
        unrolled<probe_run>([&](std::size_t v) {
          const V x = difference(
              V::load_unaligned(values + (axis * leaf.size) + first + (v * lanes)), side, axis);
          sums[v] = is_first ? start(x) : add(sums[v], x);
        });
      };
      add_axis_to_all(0, std::true_type());
      for (std::size_t axis = 1; axis < dims(); ++axis) add_axis_to_all(axis, std::false_type());
      const T* limit = limits_of(leaf, limits) + first;
      found |= lanes_where<probe_run>(
                   [&](std::size_t v) { return sums[v] <= V::load_unaligned(limit + (v * lanes)); })
               << first;
    }
    return found & rows;
  }

  ColumnsView<T> queries_;
  ColumnsView<T> targets_;
  Limits<T> limits_;
  Axes axes_;
};

}  // namespace
}  // namespace dbscan::detail
