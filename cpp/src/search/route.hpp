#pragma once

#include <span>
#include <variant>

#include "input/dataset.hpp"
#include "kernels/filter.hpp"
#include "search/float32_plan.hpp"
#include "wide/sketch_plan.hpp"

namespace dbscan::detail {

/// The kernels run the deciding formula itself, on float64 coordinates.
struct Float64Plan {};

/// How pairs are filtered. It sets the speed, never an answer.
struct Route {
  const Kernels* kernels;
  std::variant<Float64Plan, Float32Plan, SketchPlan> plan;
  /// The length, in the formula's norm, that searches are expected to reach.
  double radius;
};

/// Whether sketches may pay in searches that need distances.
bool may_sketch(const Dataset& data, std::size_t rows);

/// The kinds of plan, in the order of `Route::plan`: from the finest to the coarsest.
enum class Grain : std::uint8_t { float64, float32, sketches };

inline Grain grain_of(const Route& route) { return static_cast<Grain>(route.plan.index()); }

/// The fastest route for searches of `rows` within about `reach` that count up to `min_pts`, judged
/// on a sample. That is 0 if they count nothing.
Route choose_route(const Dataset& data, std::span<const Row> rows, double reach,
                   std::int64_t min_pts, Team& team, Grain coarsest = Grain::sketches);

}  // namespace dbscan::detail
