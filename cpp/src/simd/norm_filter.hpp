#pragma once

#include "simd/boxes.hpp"
#include "simd/tiles.hpp"

namespace dbscan::detail {
namespace {

/// Adds up coordinate differences. In float64 each lane is the deciding formula, bit for bit. In
/// float32 the limits leave room for the rounding. A float64 filter with fixed `Dims` is made only
/// where there are no close calls.
template <class T, Norm N, std::size_t Dims, class Axes>
class NormFilter final : public BoxFilter {
  using V = Vec<T>;
  static constexpr bool in_float32 = std::is_same_v<T, float>;
  static constexpr std::size_t lanes = V::size;
  static constexpr std::size_t box_run = Dims == any_dims || in_float32 ? 4 : 16 / lanes;
  static constexpr bool may_sum_in_blocks = Dims == any_dims && in_float32;
  static constexpr bool lists_candidates = Dims != any_dims && std::is_floating_point_v<T>;

 public:
  explicit NormFilter(const NormFilterSpec<T>& spec)
      : queries_(spec.queries),
        targets_(spec.targets),
        limits_(spec.limits),
        unit_(spec.unit),
        axes_(spec),
        boxes_(spec) {}

  [[nodiscard]] DBSCAN_KERNEL BoxOverlap test_box(NodeId leaf, Mask rows,
                                                  NodeId node) const override {
    const Node& points = queries_.nodes[leaf];
    const T* box = boxes_.of(targets_, node);
    const auto least = [&](auto a, auto b, std::size_t axis) {
      return axes_.min_difference(a, b, axis);
    };
    const auto greatest = [&](auto a, auto b, std::size_t axis) {
      return axes_.max_difference(a, b, axis);
    };
    const T* own = boxes_.of(queries_, leaf);
    const bool by_boxes = Dims != any_dims && limits_.kind == LimitsFor::all_queries;
    if (by_boxes && boxes_.min_distance(own, box) > *limits_.outer) return {0, 0};
    // In many dimensions, testing a node of two or three leaves costs more than it saves.
    const Node& target = targets_.nodes[node];
    if (Dims == any_dims && target.children != 0 && target.size <= 2 * leaf_capacity) {
      return {rows, 0};
    }
    const bool small = limits_.inner != nullptr && limits_.kind != LimitsFor::each_slot &&
                       boxes_.could_fit(box, limits_of(points, limits_.inner)[lowest(rows)]);
    if (small && by_boxes && boxes_.max_distance(own, box) <= *limits_.inner) return {rows, rows};
    const Mask some = within(points, rows, box, limits_.outer, least);
    return {some, small && some != 0 ? within(points, some, box, limits_.inner, greatest) : 0};
  }

  [[nodiscard]] double min_distance(NodeId leaf, unsigned slot, NodeId node) const override {
    const Node& points = queries_.nodes[leaf];
    const T* point = queries_.values + (points.first * dims()) + slot;
    const T* box = boxes_.of(targets_, node);
    T sum = 0;
    for (std::size_t axis = 0; axis < dims(); ++axis) {
      sum = add_axis<N>(
          sum, axes_.min_difference(point[axis * points.size], boxes_.side(box, axis), axis));
    }
    return static_cast<double>(sum);
  }

  void compare(NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile) const override {
    DBSCAN_ASSERT(rows != 0 && columns != 0 && limits_.inner != nullptr);
    if constexpr (may_sum_in_blocks) {
      const auto compare_block = [&](std::size_t axis, Mask ours, Mask theirs, Tile& part) {
        compare_axes(leaf, ours, other, theirs, axis, part);
      };
      if (is_wide()) {
        const Node& points = queries_.nodes[leaf];
        return compare_in_blocks<N>(rows, columns, dims(), limits_of(points, limits_.inner),
                                    limits_of(points, limits_.outer), unit_, tile, compare_block);
      }
    }
    compare_axes(leaf, rows, other, columns, 0, tile);
  }

  [[nodiscard]] bool touches(NodeId query, NodeId target) const override {
    return limits_.kind != LimitsFor::all_queries ||
           boxes_.min_distance(boxes_.of(queries_, query), boxes_.of(targets_, target)) <=
               *limits_.outer;
  }

  [[nodiscard]] bool is_clique(NodeId node) const override {
    const T* box = boxes_.of(targets_, node);
    return limits_.kind == LimitsFor::all_queries && limits_.inner != nullptr &&
           boxes_.max_distance(box, box) <= *limits_.inner;
  }

  [[nodiscard]] DBSCAN_KERNEL bool collect_candidates(
      [[maybe_unused]] NodeId node, [[maybe_unused]] ConstraintFilters constraints,
      [[maybe_unused]] CandidateNodes& candidates) const override {
    if constexpr (lists_candidates) {
      const auto excluded = [&](NodeId target) {
        for (std::size_t i = 0; i < constraints.size; ++i) {
          if (!constraints.filters[i]->touches(node, target)) return true;
        }
        return false;
      };
      return limits_.kind == LimitsFor::all_queries &&
             boxes_.collect_candidates(boxes_.of(queries_, node), targets_, *limits_.outer,
                                       excluded, candidates);
    }
    return false;
  }

  DBSCAN_KERNEL std::size_t shortlist([[maybe_unused]] NodeId leaf,
                                      [[maybe_unused]] const CandidateNodes& candidates,
                                      [[maybe_unused]] NodeId* out) const override {
    if constexpr (lists_candidates) {
      return boxes_.shortlist(boxes_.of(queries_, leaf), *limits_.outer, candidates, out);
    }
    return 0;
  }

 private:
  [[nodiscard]] std::size_t dims() const { return boxes_.dims(); }

  [[nodiscard]] const T* limits_of(const Node& leaf, const T* limits) const {
    return limits_.kind == LimitsFor::each_position ? limits + leaf.first : limits;
  }

  [[nodiscard]] bool is_wide() const { return may_sum_in_blocks && dims() > most_unblocked_dims; }

  /// Compares wide rows on the block that starts at `first_axis`, and other rows on all axes.
  DBSCAN_KERNEL void compare_axes(NodeId leaf, Mask rows, NodeId other, Mask columns,
                                  std::size_t first_axis, Tile& tile) const {
    const Node& points = queries_.nodes[leaf];
    const std::size_t first = may_sum_in_blocks ? first_axis : 0;
    const std::size_t size = is_wide() ? smaller(block_dims, dims() - first) : dims();
    compare_tile<T, N, Dims>(TileSide<T>(queries_, leaf, rows).on_axes(first, size),
                             TileSide<T>(targets_, other, columns).on_axes(first, size),
                             limits_of(points, limits_.inner), limits_of(points, limits_.outer),
                             axes_.from(first), tile, unit_);
  }

  /// Those of `rows` whose reduced distance to `box` is within their limit. `difference` says
  /// whether that is the least distance to the box or the greatest.
  template <class Difference>
  Mask within(const Node& leaf, Mask rows, const T* box, const T* limits,
              const Difference& difference) const {
    const T* values = queries_.values + (leaf.first * dims());
    // A nearest-neighbour search, in which each row has its own limit, often has few rows left.
    const bool skips_runs = Dims == any_dims || limits_.kind == LimitsFor::each_slot;
    Mask found = 0;
    for (std::size_t first = 0; first < leaf.size; first += box_run * lanes) {
      if (skips_runs && ((rows >> first) & first_slots(box_run * lanes)) == 0) continue;
      V sums[box_run];
      const auto add_axis_to_all = [&](std::size_t axis, auto is_first) {
        const auto side = boxes_.template side<V>(box, axis);
        unrolled<box_run>([&](std::size_t v) {
          const V x = difference(
              V::load_unaligned(values + (axis * leaf.size) + first + (v * lanes)), side, axis);
          sums[v] = is_first ? first_term<N>(x) : add_term<N>(sums[v], x);
        });
      };
      V totals[box_run];
      const std::size_t block = may_sum_in_blocks ? block_dims : dims();
      for (std::size_t start = 0; start < dims(); start += block) {
        const std::size_t end = smaller(start + block, dims());
        add_axis_to_all(start, std::true_type());
        for (std::size_t axis = start + 1; axis < end; ++axis) {
          add_axis_to_all(axis, std::false_type());
        }
        unrolled<box_run>([&](std::size_t v) {
          totals[v] = start == 0 ? sums[v] : add_block<N>(totals[v], sums[v]);
        });
      }
      const T* limit = limits_of(leaf, limits) + first;
      found |= lanes_where<box_run>([&](std::size_t v) {
                 return totals[v] <= V::load_unaligned(limit + (v * lanes));
               })
               << first;
    }
    return found & rows;
  }

  ColumnsView<T> queries_;
  ColumnsView<T> targets_;
  Limits<T> limits_;
  double unit_;
  Axes axes_;
  BoxDistances<T, N, Dims, Axes> boxes_;
};

}  // namespace
}  // namespace dbscan::detail
