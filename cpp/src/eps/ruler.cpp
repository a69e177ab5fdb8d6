#include "eps/ruler.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <vector>

namespace dbscan::detail {
namespace {

/// The median of those `values` that are positive and finite, or 1.
double typical(std::vector<double> values) {
  std::erase_if(values, [](double x) { return !(x > 0 && x < HUGE_VAL); });
  if (values.empty()) return 1;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// Float32 is no use here: nearly every pair that it passed would go on to the formula.
Route route_for(const Dataset& data, std::span<const Row> rows, Team& team) {
  if (!may_sketch(data, rows.size())) return {&best_kernels(), Float64Plan(), 1};
  // Searches will reach about as far as the nearest row of a sample, or less.
  const std::size_t dims = data.dims();
  const auto chosen = sample_of(rows, std::min<std::size_t>(rows.size() / 16, 1024));
  const auto sample = data.placed(chosen);
  std::vector<double> nearest(15, HUGE_VAL);
  team.for_each(nearest.size(), 1, [&](std::size_t i) {
    const double* row = &sample[i * chosen.size() / nearest.size() * dims];
    for (std::size_t j = 0; j < chosen.size(); ++j) {
      const double distance = data.formula->distance(row, &sample[j * dims]);
      if (distance > 0 && row != &sample[j * dims]) nearest[i] = std::min(nearest[i], distance);
    }
  });
  Route route = choose_route(data, rows, typical(nearest), 0, team);
  if (std::holds_alternative<Float32Plan>(route.plan)) route.plan = Float64Plan();
  return route;
}

/// Whether the kernels' sums give distances: the norm is the metric, and no square leaves its
/// range. Unequal numbers of at least 2^-340 differ by at least 2^-392.
bool sums_are_exact(const Index& index, Team& team) {
  const Formula& formula = *index.data.formula;
  const Band band = formula.band(1 / formula.scale());
  if (index.sketches || band.inner != band.outer) return false;
  if (formula.norm() != Norm::l2) return true;
  const ColumnsView<double> columns = index.float64.view();
  const double least = 0x1p-340 / formula.scale();
  const double most = 0x1p380 / formula.scale();
  std::atomic<bool> exact = true;
  team.for_ranges(
      index.tree.size(), rows_per_piece(columns.dims), [&](std::size_t first, std::size_t last) {
        const auto out_of_range = [&](double x) {
          return x != 0 && (std::abs(x) < least || std::abs(x) > most);
        };
        bool flawed = std::any_of(columns.values + (first * columns.dims),
                                  columns.values + (last * columns.dims), out_of_range);
        for (std::size_t i = first; i < last && !flawed && formula.zero_row_distance() > 0; ++i) {
          flawed = is_zero_row(index.data.points, index.tree.row(i));
        }
        if (flawed) exact = false;
      });
  return exact;
}

/// For each node, whether all its rows are equal.
Buffer<bool> find_repeats(const Index& index, Team& team) {
  const Tree& tree = index.tree;
  const auto equal = [&](Row a, Row b) {
    return std::is_eq(compare_rows(index.data.points, a, b));
  };
  Buffer<bool> same(tree.node_count());
  tree.bottom_up(
      team,
      [&](NodeId leaf) {
        const auto rows = tree.rows(leaf);
        same[leaf] =
            std::all_of(rows.begin() + 1, rows.end(), [&](Row row) { return equal(rows[0], row); });
      },
      [&](NodeId node, NodeId left, NodeId right) {
        same[node] = same[left] && same[right] && equal(tree.rows(left)[0], tree.rows(right)[0]);
      });
  return same;
}

}  // namespace

std::unique_ptr<Formula> formula_for_any_eps(const Options& options, const Points& points) {
  // Distances are about as large as coordinates, at the scale at which squares leave their range.
  const std::size_t rows = std::min<std::size_t>(points.rows, 16);
  std::vector<double> sizes(rows * points.columns);
  for (std::size_t i = 0; i < rows; ++i) {
    const auto row = static_cast<Row>(i * points.rows / rows);
    read_rows(points, {&row, 1}, &sizes[i * points.columns], points.columns);
  }
  for (double& size : sizes) size = std::abs(size);
  return make_formula(options, points.columns,
                      options.metric == Metric::cosine ? 1 : typical(sizes));
}

Ruler::Ruler(const Dataset& data, Selection rows, double end, Team& team)
    : formula_(*data.formula),
      route_(route_for(data, rows.span(), team)),
      index_(data, std::move(rows), route_, end, team),
      reads_sums_(sums_are_exact(index_, team)),
      one_place_(reads_sums_ ? Buffer<bool>() : find_repeats(index_, team)) {}

double Ruler::limit_for(double reading) const {
  if (reads_sums_ || reading == HUGE_VAL) return reading;
  // Near the ends of their range sums are too coarse to rule anything out.
  const double limit = formula_.band(reading).outer * (1 + 0x1p-20);
  if (formula_.norm() != Norm::l2) return limit;
  return limit > 0x1p790 ? HUGE_VAL : std::max(limit, 0x1p-790);
}

}  // namespace dbscan::detail
