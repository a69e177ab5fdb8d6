#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <numeric>
#include <vector>

#include "eps/ruler.hpp"

namespace dbscan::detail {

/// The place of an eps among a sweep's values, in rising order. One past the last means never.
using Level = std::uint32_t;

/// A sweep's values, and the level from which each point is core.
struct Levels {
  /// `values` rise. Moves the progress to `end`.
  Levels(const Ruler& ruler, std::vector<double> values, std::int64_t min_pts, double end,
         Team& team);

  [[nodiscard]] Level size() const { return static_cast<Level>(reaches.size()); }

  /// The first level that reaches a reading.
  [[nodiscard]] Level of(double reading) const {
    const std::size_t cell = cell_of(reading);
    const double* first = readings.data();
    return static_cast<Level>(
        std::lower_bound(first + cells_[cell], first + cells_[cell + 1], reading) - first);
  }

  std::vector<double> reaches;
  std::vector<double> readings;
  Buffer<Level> core;  // By position.

 private:
  /// Readings fall into cells by their bits, which rise with them. Most cells hold no level.
  [[nodiscard]] std::size_t cell_of(double reading) const {
    const auto bits =
        std::bit_cast<std::uint64_t>(std::clamp(reading, readings.front(), readings.back()));
    return (bits - std::bit_cast<std::uint64_t>(readings.front())) >> cell_shift_;
  }

  unsigned cell_shift_ = 0;
  std::vector<Level> cells_;  // For each cell, the number of levels in those before it.
};

/// For each level, how many of `count` items have a level up to it. `level_of(i)` gives an item's.
template <class LevelOf>
std::vector<std::int64_t> count_up_to(Level levels, std::size_t count, Team& team,
                                      const LevelOf& level_of) {
  std::vector<std::atomic<std::int64_t>> shared(levels);
  team.for_ranges(count, 65536 + levels, [&](std::size_t first, std::size_t last) {
    std::vector<std::int64_t> counts(levels + 1);
    for (std::size_t i = first; i < last; ++i) ++counts[std::min(level_of(i), levels)];
    for (Level level = 0; level < levels; ++level) shared[level] += counts[level];
  });
  std::vector<std::int64_t> totals(shared.begin(), shared.end());
  std::partial_sum(totals.begin(), totals.end(), totals.begin());
  return totals;
}

/// For each level, how many points are core or border. Moves the progress to `end`.
std::vector<std::int64_t> count_clustered(const Ruler& ruler, const Levels& levels, double end,
                                          Team& team);

}  // namespace dbscan::detail
