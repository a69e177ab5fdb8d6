#include "search/route.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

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

/// Whether the first coordinate repeats and takes long steps, so that many pairs may tie with eps.
bool is_lattice(std::span<const double> sample, std::size_t dims, double radius) {
  std::vector<double> values;
  for (std::size_t i = 0; i < sample.size(); i += dims) values.push_back(sample[i]);
  std::ranges::sort(values);
  const auto short_step = [&](double a, double b) { return a < b && b - a < radius / 16; };
  return std::ranges::adjacent_find(values) != values.end() &&
         std::ranges::adjacent_find(values, short_step) == values.end();
}

/// There is no plan if float32 cannot resolve `radius` at the distance where most rows lie.
std::optional<Float32Plan> plan_float32(const Dataset& data, std::span<const Row> rows,
                                        double radius) {
  const std::size_t dims = data.dims();
  const auto chosen = sample_of(rows, std::clamp<std::size_t>(rows.size() / 64, 16, 256));
  std::vector<double> sample(chosen.size() * dims);
  data.read(chosen, sample.data(), dims);
  Float32Plan plan{centre_of(sample, dims), 1 / radius, {}};
  for (const double period : data.formula->period()) {
    plan.period.push_back(static_cast<float>(period * plan.scale));
    const float longest =
        dims <= few_dims ? Float32Plan::widest_shared / 2 : 0x1p16F / static_cast<float>(dims);
    if (period != HUGE_VAL && !(plan.period.back() > 0x1p-20F && plan.period.back() < longest))
      return std::nullopt;
  }

  const bool few = dims <= few_dims;
  if (few && is_lattice(sample, dims, radius)) return std::nullopt;

  std::size_t blurred = 0;
  for (std::size_t i = 0; i < sample.size(); i += dims) {
    double extent = 0;
    for (std::size_t axis = 0; axis < dims; ++axis) {
      const double offset = std::abs(plan.rounded(sample[i + axis], axis));
      extent = few ? std::max(extent, offset) : extent + offset;
    }
    blurred += extent > (few ? Float32Plan::widest_shared : 0x1p18) ? 1 : 0;
  }
  return blurred <= (few ? 0 : chosen.size() / 50) ? std::optional(std::move(plan)) : std::nullopt;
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
