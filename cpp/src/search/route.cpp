#include "search/route.hpp"

#include <utility>

namespace dbscan::detail {
namespace {

// In few dimensions, a float32 plan for fewer rows costs more than it saves.
constexpr std::size_t least_float32_rows = 256;
// Past these, rounding errors add up to too much.
constexpr std::size_t most_float32_dims = 1U << 16U;
constexpr std::size_t most_sketch_dims = 1U << 14U;
// Below these, sketches cost more to make than they save.
constexpr std::size_t least_sketch_dims = 14;
constexpr std::size_t least_sketch_rows = 1000;
// Sketches take about 190 bytes a row. Narrower rows than this may not have that many, so only a
// table within the fixed allowance of memory gets them.
constexpr std::size_t least_roomy_dims = 20;
constexpr std::size_t most_narrow_rows = 150'000;

}  // namespace

bool may_sketch(const Dataset& data, std::size_t rows) {
  return data.formula->norm() == Norm::l2 && data.formula->is_straight() &&
         data.dims() >= least_sketch_dims && data.dims() <= most_sketch_dims &&
         rows >= least_sketch_rows && (data.dims() >= least_roomy_dims || rows <= most_narrow_rows);
}

Route choose_route(const Dataset& data, std::span<const Row> rows, double reach, Team& team,
                   Grain coarsest) {
  const Formula& formula = *data.formula;
  const std::size_t dims = formula.dims();
  const double radius = formula.longest(reach);
  Route route{&best_kernels(), Float64Plan(), radius};
  if (dims == 1 || (dims <= few_dims && rows.size() < least_float32_rows) || formula.scale() != 1 ||
      !(radius > 0x1p-900 && radius < 0x1p900)) {
    return route;
  }
  if (coarsest >= Grain::sketches && may_sketch(data, rows.size())) {
    if (auto plan = plan_sketches(data, rows, radius, *route.kernels, team)) {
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
