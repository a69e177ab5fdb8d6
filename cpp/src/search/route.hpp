#pragma once

#include <span>
#include <variant>
#include <vector>

#include "input/dataset.hpp"
#include "kernels/filter.hpp"
#include "wide/sketch_plan.hpp"

namespace dbscan::detail {

/// The kernels run the deciding formula itself, on float64 coordinates.
struct Float64Plan {};

/// The kernels filter on `(x - centre) * scale` in float32.
struct Float32Plan {
  /// In `few_dims`, all points share one error band, which must stay narrow. So no rounded
  /// coordinate may pass this.
  static constexpr float widest_shared = 0x1p13F;

  /// Clamping keeps squares finite, and never lengthens a distance.
  [[nodiscard]] float rounded(double x, std::size_t axis) const {
    return smaller(larger(static_cast<float>((x - centre[axis]) * scale), -0x1p50F), 0x1p50F);
  }

  std::vector<double> centre;
  double scale;
  std::vector<float> period;  // The formula's, scaled.
};

/// How pairs are filtered. It sets the speed, never an answer.
struct Route {
  const Kernels* kernels;
  std::variant<Float64Plan, Float32Plan, SketchPlan> plan;
  /// The length, in the formula's norm, that searches are expected to reach.
  double radius;
};

/// Whether `choose_route` would try sketches.
bool may_sketch(const Dataset& data, std::size_t rows);

/// The kinds of plan, in the order of `Route::plan`: from the finest to the coarsest.
enum class Grain : std::uint8_t { float64, float32, sketches };

inline Grain grain_of(const Route& route) { return static_cast<Grain>(route.plan.index()); }

/// The fastest route for searches of `rows` within about `reach`, judged on a sample.
Route choose_route(const Dataset& data, std::span<const Row> rows, double reach, Team& team,
                   Grain coarsest = Grain::sketches);

}  // namespace dbscan::detail
