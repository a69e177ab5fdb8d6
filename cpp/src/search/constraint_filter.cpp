#include "search/constraint_filter.hpp"

#include <algorithm>

namespace dbscan::detail {
namespace {

BoxFilter* make_filter(const NormFilterSpec<double>& spec) {
  return best_kernels().double_filter(spec);
}
BoxFilter* make_filter(const NormFilterSpec<std::uint64_t>& spec) {
  return best_kernels().integer_filter(spec);
}

}  // namespace

ConstraintColumns::ConstraintColumns(const Constraints& constraints, const Tree& tree, Team& team) {
  constraints.for_each([&]<class Kind>(const Kind& values) {
    using Value = typename Kind::Value;
    const auto read = [&](std::span<const Row> rows, Value* out) {
      for (const Row row : rows) *out++ = values[row];
    };
    Axis<Value> axis{Columns<Value>(tree, 1, team, read), {}};
    axis.tolerance.fill(values.tolerance);
    axes_.emplace_back(std::move(axis));
  });
}

ConstraintFilter::ConstraintFilter(const ConstraintColumns& queries,
                                   const ConstraintColumns& targets) {
  DBSCAN_ASSERT(queries.axes_.size() == targets.axes_.size());
  filters_.reserve(targets.axes_.size());
  for (std::size_t i = 0; i < targets.axes_.size(); ++i) {
    const auto add = [&]<class T>(const ConstraintColumns::Axis<T>& theirs) {
      const auto& ours = std::get<ConstraintColumns::Axis<T>>(queries.axes_[i]);
      const Limits<T> limits{theirs.tolerance.data(), theirs.tolerance.data(),
                             LimitsFor::all_queries};
      filters_.emplace_back(make_filter(
          NormFilterSpec<T>{ours.columns.view(), theirs.columns.view(), limits, Norm::linf}));
    };
    std::visit(add, targets.axes_[i]);
  }
}

ConstraintFilters ConstraintFilter::view() const {
  ConstraintFilters view{};
  DBSCAN_ASSERT(filters_.size() <= std::size(view.filters));
  for (const auto& filter : filters_) view.filters[view.size++] = filter.get();
  return view;
}

BoxOverlap ConstraintFilter::test_box(NodeId leaf, Mask rows, NodeId node) const {
  BoxOverlap total{rows, rows};
  for (std::size_t i = 0; i < filters_.size() && total.some != 0; ++i) {
    const BoxOverlap overlap = filters_[i]->test_box(leaf, total.some, node);
    total = {overlap.some, total.all & overlap.all};
  }
  return total;
}

bool ConstraintFilter::is_clique(NodeId node) const {
  return std::ranges::all_of(filters_, [&](const auto& filter) { return filter->is_clique(node); });
}

void ConstraintFilter::narrow(NodeId leaf, NodeId other, Mask columns, Tile& tile) const {
  for (const auto& filter : filters_) {
    if (tile.hit == 0) return;
    // A row needs no comparing if the whole box of the other leaf meets its constraint.
    const Mask rows = tile.hit & ~filter->test_box(leaf, tile.hit, other).all;
    if (rows == 0) continue;
    Tile allowed;
    filter->compare(leaf, rows, other, columns, allowed);
    tile.hit &= ~slots_where(rows, [&](unsigned row) {
      if ((allowed.hit & bit(row)) == 0) return true;
      tile.sure[row] &= allowed.near[row];
      return (tile.near[row] &= allowed.near[row]) == 0;
    });
  }
}

}  // namespace dbscan::detail
