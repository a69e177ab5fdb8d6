#include "search/route.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace dbscan::detail {
namespace {

// Up to here, float64 costs no more than a filter and its close calls.
constexpr std::size_t most_float64_dims = 3;
// Past these, rounding errors add up to too much.
constexpr std::size_t most_float32_dims = 1U << 16U;
constexpr std::size_t most_sketch_dims = 1U << 14U;
// Below these, sketches cost more to make than they save.
constexpr std::size_t least_sketch_dims = 20;
constexpr std::size_t least_sketch_rows = 1000;

/// There is no plan if float32 cannot resolve `radius` at the distance where most rows lie.
std::optional<Float32Plan> plan_float32(const Dataset& data, std::span<const Row> rows,
                                        double radius) {
  const std::size_t dims = data.dims();
  const auto chosen = sample_of(rows, std::clamp<std::size_t>(rows.size() / 64, 16, 256));
  std::vector<double> sample(chosen.size() * dims);
  data.read(chosen, sample.data(), dims);
  Float32Plan plan{centre_of(sample, dims), 1 / radius};

  std::size_t blurred = 0;
  for (std::size_t i = 0; i < sample.size(); i += dims) {
    double extent = 0;
    for (std::size_t axis = 0; axis < dims; ++axis)
      extent += std::abs(plan.rounded(sample[i + axis], axis));
    blurred += extent > 0x1p18 ? 1 : 0;
  }
  return 50 * blurred <= chosen.size() ? std::optional(std::move(plan)) : std::nullopt;
}

}  // namespace

bool may_sketch(const Dataset& data, std::size_t rows) {
  return data.formula->norm() == Norm::l2 && data.formula->is_straight() &&
         data.dims() >= least_sketch_dims && data.dims() <= most_sketch_dims &&
         rows >= least_sketch_rows;
}

Route choose_route(const Dataset& data, std::span<const Row> rows, double reach, Team& team,
                   Grain coarsest) {
  const Formula& formula = *data.formula;
  const std::size_t dims = formula.dims();
  const double radius = formula.longest(reach);
  Route route{&best_kernels(), Float64Plan(), radius};
  if (dims <= most_float64_dims || !formula.is_straight() ||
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
