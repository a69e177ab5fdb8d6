#pragma once

#include "kernels/boxes.hpp"
#include "kernels/tiles.hpp"

namespace dbscan::detail {
namespace {

/// Sums coordinate differences. In float64 each lane is the deciding formula, bit for bit. In
/// float32 the limits leave room for the rounding. With fixed `Dims`, float64 has no close calls.
template <class T, Norm N, std::size_t Dims, class Axes>
class NormFilter final : public Filter {
  using V = Vec<T>;
  static constexpr bool in_float32 = std::is_same_v<T, float>;
  static constexpr std::size_t lanes = V::size;
  static constexpr std::size_t probe_run = Dims == any_dims || in_float32 ? 4 : 16 / lanes;
  static constexpr bool surveys = Dims != any_dims && std::is_floating_point_v<T>;

 public:
  explicit NormFilter(const NormFilterSpec<T>& spec)
      : queries_(spec.queries),
        targets_(spec.targets),
        limits_(spec.limits),
        axes_(spec),
        boxes_(spec) {}

  [[nodiscard]] DBSCAN_KERNEL Contact probe(NodeId leaf, Mask rows, NodeId node) const override {
    const Node& points = queries_.nodes[leaf];
    const T* box = boxes_.of(targets_, node);
    const auto least = [&](auto a, auto b, std::size_t axis) { return axes_.gap(a, b, axis); };
    const auto greatest = [&](auto a, auto b, std::size_t axis) { return axes_.span(a, b, axis); };
    const T* own = boxes_.of(queries_, leaf);
    const bool by_boxes = Dims != any_dims && limits_.spread == Spread::uniform;
    if (by_boxes && boxes_.least(own, box) > *limits_.outer) return {0, 0};
    // In many dimensions, a test of a fork of two or three leaves costs more than it spares.
    const Node& target = targets_.nodes[node];
    if (Dims == any_dims && target.children != 0 && target.size <= 2 * leaf_capacity)
      return {rows, 0};
    const bool small = limits_.inner != nullptr && limits_.spread != Spread::by_slot &&
                       boxes_.could_fit(box, limits_of(points, limits_.inner)[lowest(rows)]);
    if (small && by_boxes && boxes_.greatest(own, box) <= *limits_.inner) return {rows, rows};
    const Mask some = within(points, rows, box, limits_.outer, least);
    return {some, small && some != 0 ? within(points, some, box, limits_.inner, greatest) : 0};
  }

  [[nodiscard]] double gap(NodeId leaf, unsigned slot, NodeId node) const override {
    const Node& points = queries_.nodes[leaf];
    const T* point = queries_.values + (points.first * dims()) + slot;
    const T* box = boxes_.of(targets_, node);
    T sum = 0;
    for (std::size_t axis = 0; axis < dims(); ++axis) {
      sum = add_axis<N>(sum, axes_.gap(point[axis * points.size], boxes_.side(box, axis), axis));
    }
    return static_cast<double>(sum);
  }

  DBSCAN_KERNEL void compare(NodeId leaf, Mask rows, NodeId other, Mask columns,
                             Tile& tile) const override {
    const Node& points = queries_.nodes[leaf];
    sum_tile<T, N, Dims>({queries_, leaf, rows}, {targets_, other, columns},
                         limits_of(points, limits_.inner), limits_of(points, limits_.outer), axes_,
                         tile);
  }

  [[nodiscard]] bool touches(NodeId query, NodeId target) const override {
    return limits_.spread != Spread::uniform ||
           boxes_.least(boxes_.of(queries_, query), boxes_.of(targets_, target)) <= *limits_.outer;
  }

  [[nodiscard]] bool is_clique(NodeId node) const override {
    const T* box = boxes_.of(targets_, node);
    return limits_.spread == Spread::uniform && boxes_.greatest(box, box) <= *limits_.inner;
  }

  [[nodiscard]] DBSCAN_KERNEL bool survey([[maybe_unused]] NodeId node,
                                          [[maybe_unused]] Gates gates,
                                          [[maybe_unused]] Vicinity& vicinity) const override {
    if constexpr (surveys) {
      const auto gated = [&](NodeId target) {
        for (std::size_t i = 0; i < gates.size; ++i) {
          if (!gates.filters[i]->touches(node, target)) return true;
        }
        return false;
      };
      return limits_.spread == Spread::uniform &&
             boxes_.survey(boxes_.of(queries_, node), targets_, *limits_.outer, gated, vicinity);
    }
    return false;
  }

  DBSCAN_KERNEL std::size_t shortlist([[maybe_unused]] NodeId leaf,
                                      [[maybe_unused]] const Vicinity& vicinity,
                                      [[maybe_unused]] NodeId* out) const override {
    if constexpr (surveys)
      return boxes_.shortlist(boxes_.of(queries_, leaf), *limits_.outer, vicinity, out);
    return 0;
  }

 private:
  [[nodiscard]] std::size_t dims() const { return boxes_.dims(); }

  [[nodiscard]] const T* limits_of(const Node& leaf, const T* limits) const {
    return limits_.spread == Spread::by_position ? limits + leaf.first : limits;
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
        const auto side = boxes_.template side<V>(box, axis);
        unrolled<probe_run>([&](std::size_t v) {
          const V x = difference(
              V::load_unaligned(values + (axis * leaf.size) + first + (v * lanes)), side, axis);
          sums[v] = is_first ? first_term<N>(x) : add_term<N>(sums[v], x);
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
  BoxSums<T, N, Dims, Axes> boxes_;
};

}  // namespace
}  // namespace dbscan::detail
