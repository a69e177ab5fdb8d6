#include "spaces/float32/float32_filters.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "spaces/float32/tile_cache.hpp"

namespace dbscan::detail {
namespace {

using SlotValues = std::array<float, leaf_capacity>;

/// What a reduced distance of 1 in float32 stands for in the formula's. It is a power of two.
double unit_of(const Float32Sides& sides) {
  return sides.formula.reduced_of(1 / sides.rounding.scale);
}

/// The formula's reduced distances below this are exact in float32.
double exact_below(const Float32Sides& sides) {
  return std::min(sides.queries.exact_below, sides.targets.exact_below) * unit_of(sides);
}

BoxFilter* norm_filter(const Float32Sides& sides, const Limits<float>& limits) {
  const std::vector<float>& period = sides.rounding.period;
  return best_kernels().float_filter({.queries = sides.queries.columns.view(),
                                      .targets = sides.targets.columns.view(),
                                      .limits = limits,
                                      .norm = sides.formula.norm(),
                                      .period = period.empty() ? nullptr : period.data(),
                                      .unit = unit_of(sides)});
}

/// With a sieve, or on very wide rows, comparing the points of a few leaves costs little more than
/// testing their boxes would.
Position untested_size_for(const Float32Sides& sides) {
  return sides.sieve || sides.formula.dims() > most_unblocked_dims ? 4 * leaf_capacity : 0;
}

/// The largest float32 that is at most `limit`. Comparing with it is comparing with `limit`.
float round_down(double limit) {
  const auto nearest = static_cast<float>(limit);
  return nearest > limit ? std::nextafter(nearest, -1.0F) : nearest;
}

/// The reduced distance from the centre to each point of a leaf.
template <Norm N>
SlotValues own_lengths(const ColumnsView<float>& columns, NodeId id) {
  const Node leaf = columns.nodes[id];
  SlotValues reduced{};
  const float* column = columns.values + (leaf.first * columns.dims);
  for (std::size_t axis = 0; axis < columns.dims; ++axis, column += leaf.size) {
    for (std::size_t i = 0; i < leaf.size; ++i) reduced[i] = add_axis<N>(reduced[i], column[i]);
  }
  return reduced;
}

/// The reduced distance from the centre to the furthest corner of the root's box.
template <Norm N>
float furthest_corner(const ColumnsView<float>& columns) {
  float reduced = 0;
  for (std::size_t axis = 0; axis < columns.dims; ++axis) {
    reduced =
        add_axis<N>(reduced, larger(-columns.boxes[axis], columns.boxes[columns.dims + axis]));
  }
  return reduced;
}

class Float32Range final : public RangeFilter {
 public:
  Float32Range(const Float32Sides& sides, double radius, Team& team) {
    const Band band = sides.formula.band(radius);
    const Band lengths = sides.formula.lengths(radius);
    LimitsFor kind = LimitsFor::all_queries;
    if (band.outer < exact_below(sides)) {
      allocate(0, round_down(band.inner / unit_of(sides)), round_down(band.outer / unit_of(sides)));
    } else {
      if (!shares_one_band(sides.formula.dims())) kind = LimitsFor::each_position;
      with_norm(sides.formula.norm(),
                [&](auto norm) { set_limits<norm()>(sides, lengths, kind, team); });
    }
    boxes_.reset(norm_filter(sides, {inner_.data(), outer_.data(), kind}));
    untested_size_ = untested_size_for(sides);
    if (sides.sieve) {
      tiles_ = sides.sieve->filter({*sides.queries.tree, sides.queries.octets},
                                   {*sides.targets.tree, sides.targets.octets},
                                   lengths.outer * sides.rounding.scale, *boxes_);
    }
    const Tree& tree = *sides.targets.tree;
    if (sides.queries.tree == &tree && TileCache::pays(tree, sides.formula.dims())) {
      auto cache = std::make_unique<TileCache>(tree, tiles());
      uncached_ = std::exchange(tiles_, std::move(cache));
    }
  }

 private:
  /// Makes room for the limits of `size` queries. After them it repeats the given limits for a
  /// whole leaf, because kernels read that far. If `size` is 0, those are the limits that all
  /// share.
  void allocate(std::size_t size, float inner, float outer) {
    inner_ = Buffer<float>(size + leaf_capacity);
    outer_ = Buffer<float>(size + leaf_capacity);
    std::fill_n(&inner_[size], leaf_capacity, inner);
    std::fill_n(&outer_[size], leaf_capacity, outer);
  }

  template <Norm N>
  void set_limits(const Float32Sides& sides, const Band& lengths, LimitsFor kind, Team& team) {
    const Tree& tree = *sides.queries.tree;
    const ColumnsView<float> columns = sides.queries.columns.view();
    const Float32Error<N> error(sides.rounding);
    const auto inner = static_cast<float>(lengths.inner * sides.rounding.scale);
    const auto outer = static_cast<float>(lengths.outer * sides.rounding.scale);
    const float corner = furthest_corner<N>(columns);
    allocate(kind == LimitsFor::all_queries ? 0 : tree.size(), error.inner(inner, corner),
             error.outer(outer, corner));
    if (kind == LimitsFor::all_queries) return;
    tree.for_leaves(team, [&](NodeId leaf) {
      const SlotValues own = own_lengths<N>(columns, leaf);
      for (std::size_t slot = 0; slot < tree[leaf].size; ++slot) {
        inner_[tree[leaf].first + slot] = error.inner(inner, own[slot]);
        outer_[tree[leaf].first + slot] = error.outer(outer, own[slot]);
      }
    });
  }

  Buffer<float> inner_;
  Buffer<float> outer_;
  std::unique_ptr<TileFilter> uncached_;  // The sieve, if a cache stands in front of it.
};

template <Norm N>
class Float32Nearest final : public NearestFilter {
 public:
  explicit Float32Nearest(const Float32Sides& sides)
      : queries_(sides.queries.columns.view()),
        error_(sides.rounding),
        inverse_scale_(1 / sides.rounding.scale),
        inverse_unit_(1 / unit_of(sides)),
        exact_below_(exact_below(sides)),
        is_clamped_(sides.queries.is_clamped || sides.targets.is_clamped) {
    boxes_.reset(norm_filter(sides, {limits_.data(), limits_.data(), LimitsFor::each_slot}));
    if (!sides.sieve) untested_size_ = untested_size_for(sides);
  }

  void start(NodeId leaf) override {
    absolute_errors_ = own_lengths<N>(queries_, leaf);
    for (float& value : absolute_errors_) value = error_.absolute(value);
  }

  // Where estimates are exact the limit must be too. Elsewhere the margin covers its rounding.
  void set_limit(unsigned slot, double reduced) override {
    DBSCAN_ASSERT(slot < leaf_capacity && reduced >= 0);
    const double limit = smaller(error(slot).widen(reduced) * inverse_unit_, 0x1p127);
    limits_[slot] = reduced < exact_below_ ? round_down(limit) : static_cast<float>(limit);
  }

  [[nodiscard]] EstimateError error(unsigned slot) const override {
    return {N, exact_below_, error_.relative(), absolute_errors_[slot] * inverse_scale_};
  }

  [[nodiscard]] bool may_underestimate() const override { return is_clamped_; }

 private:
  ColumnsView<float> queries_;
  Float32Error<N> error_;
  double inverse_scale_;
  double inverse_unit_;
  double exact_below_;
  bool is_clamped_;
  SlotValues absolute_errors_{};
  SlotValues limits_{};
};

}  // namespace

std::unique_ptr<RangeFilter> float32_range_filter(const Float32Sides& sides, double radius,
                                                  Team& team) {
  return std::make_unique<Float32Range>(sides, radius, team);
}

std::unique_ptr<NearestFilter> float32_nearest_filter(const Float32Sides& sides) {
  return with_norm(sides.formula.norm(), [&](auto norm) -> std::unique_ptr<NearestFilter> {
    return std::make_unique<Float32Nearest<norm()>>(sides);
  });
}

}  // namespace dbscan::detail
