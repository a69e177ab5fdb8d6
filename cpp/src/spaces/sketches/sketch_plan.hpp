#pragma once

#include <optional>
#include <span>

#include "metrics/dataset.hpp"
#include "spaces/sketches/directions.hpp"
#include "spaces/sketches/quantiser.hpp"

namespace dbscan::detail {

/// The tree and its boxes use this many leading directions.
inline constexpr std::size_t leading_dims = 16;

/// How wide rows become sketches: short integer vectors whose distances are lower bounds.
struct SketchPlan {
  /// If two rows are within `length` of each other, their sketches are within this. So are their
  /// leading coordinates.
  [[nodiscard]] double sketch_length(double length) const;
  /// The same for sketches as they are stored, in int8 or not.
  [[nodiscard]] double stored_length(double length) const;

  /// Whether the leaves hold the quantised rows themselves, in int16.
  [[nodiscard]] bool stores_whole_rows() const {
    return dims == quantiser.width() && int8_step == 0;
  }
  /// The number of `Pack`s that hold one sketch.
  [[nodiscard]] std::size_t packs() const { return dims / (int8_step > 0 ? 4 : 2); }

  Quantiser quantiser;
  Directions directions;
  /// The size of a sketch. If it is the quantiser's width, a sketch is the quantised row itself.
  std::size_t dims;
  /// If not 0, sketches are stored as int8 multiples of this, and clamped to that range.
  float int8_step = 0;
};

/// The cheapest plan for finding up to `needed` neighbours of each row within `radius`, judged on a
/// sample of `rows`. There is none if int16 is too coarse for them, or float32 would be faster.
std::optional<SketchPlan> plan_sketches(const Dataset& data, std::span<const Row> rows,
                                        double radius, double needed, Team& team);

}  // namespace dbscan::detail
