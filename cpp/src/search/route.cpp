#include "search/route.hpp"

#include <cmath>
#include <utility>

namespace dbscan::detail {
namespace {

// In few dimensions, a float32 plan for fewer rows costs more than it saves.
constexpr std::size_t least_float32_rows = 256;
// Past these, rounding errors add up to too much.
constexpr std::size_t most_float32_dims = 1U << 16U;
constexpr std::size_t most_sketch_dims = 1U << 14U;
// Below these, sketches cost more to make than they save.
constexpr std::size_t least_sketch_dims = 20;
constexpr std::size_t least_sketch_rows = 1000;
// Where only verdicts are needed, they pay from fewer dimensions. But they take about 190 bytes a
// row, which such narrow rows may only have within the fixed allowance of memory.
constexpr std::size_t least_narrow_dims = 14;
constexpr std::size_t most_narrow_rows = 150'000;

bool may_sketch_from(std::size_t least_dims, const Dataset& data, std::size_t rows) {
  return data.formula->norm() == Norm::l2 && data.formula->is_straight() &&
         data.dims() >= least_dims && data.dims() <= most_sketch_dims && rows >= least_sketch_rows;
}

/// About how many neighbours a point must find, if it has them.
double neighbours_needed(const Dataset& data, std::span<const Row> rows, std::int64_t min_pts) {
  if (min_pts == 0) return 0;
  const auto sample = sample_of(rows, 128);
  double total = 0;
  for (const Row row : sample) {
    if (data.weight(row) < 0) return HUGE_VAL;
    total += data.weight(row);
  }
  return total > 0 ? static_cast<double>(min_pts) * static_cast<double>(sample.size()) / total
                   : HUGE_VAL;
}

}  // namespace

bool may_sketch(const Dataset& data, std::size_t rows) {
  return may_sketch_from(least_sketch_dims, data, rows);
}

Route choose_route(const Dataset& data, std::span<const Row> rows, double reach,
                   std::int64_t min_pts, Team& team, Grain coarsest) {
  const Formula& formula = *data.formula;
  const std::size_t dims = formula.dims();
  const double radius = formula.longest(reach);
  Route route{&best_kernels(), Float64Plan(), radius};
  if (dims == 1 || (dims <= few_dims && rows.size() < least_float32_rows) || formula.scale() != 1 ||
      !(radius > 0x1p-900 && radius < 0x1p900)) {
    return route;
  }
  const std::size_t least_dims =
      rows.size() <= most_narrow_rows ? least_narrow_dims : least_sketch_dims;
  if (coarsest >= Grain::sketches && may_sketch_from(least_dims, data, rows.size())) {
    const double needed = neighbours_needed(data, rows, min_pts);
    if (auto plan = plan_sketches(data, rows, radius, needed, *route.kernels, team)) {
      route.plan = std::move(*plan);
      return route;
    }
  }
  if (coarsest >= Grain::float32 && dims <= most_float32_dims) {
    if (auto plan = plan_float32(data, rows, radius)) route.plan = std::move(*plan);
  }
  return route;
}

}  // namespace dbscan::detail
