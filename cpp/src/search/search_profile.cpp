#include "search/search_profile.hpp"

#include <algorithm>
#include <cmath>

#include "base/quantile.hpp"

namespace dbscan::detail {
namespace {

/// About how many neighbours a point must find before their weights reach `min_pts`.
double neighbours_needed(const Dataset& data, std::span<const Row> rows, std::int64_t min_pts) {
  if (data.weights == nullptr) return static_cast<double>(min_pts);
  const auto sample = sample_of(rows, 128);
  double total = 0;
  for (const Row row : sample) {
    if (data.weight(row) < 0) return HUGE_VAL;
    total += data.weight(row);
  }
  return total > 0 ? static_cast<double>(min_pts) * static_cast<double>(sample.size()) / total
                   : HUGE_VAL;
}

/// The typical distance from a row of `sample` to the nearest other place in it.
double nearest_in_sample(const Dataset& data, std::span<const Row> sample, Team& team) {
  const std::size_t dims = data.dims();
  const auto values = data.transformed(sample);
  std::vector<double> nearest(std::min<std::size_t>(sample.size(), 15), HUGE_VAL);
  team.for_each(nearest.size(), 1, [&](std::size_t i) {
    const std::size_t own = i * sample.size() / nearest.size();
    for (std::size_t other = 0; other < sample.size(); ++other) {
      if (other == own || !data.constraints.allow(sample[own], sample[other])) continue;
      const double length = data.formula->length_of(
          data.formula->reduced(&values[own * dims], &values[other * dims]));
      if (length > 0) nearest[i] = std::min(nearest[i], length);
    }
  });
  return typical_magnitude(std::move(nearest));
}

}  // namespace

SearchProfile range_profile(const Dataset& data, std::span<const Row> rows, double radius,
                            std::int64_t min_pts) {
  return {data.formula->lengths(radius).outer, neighbours_needed(data, rows, min_pts)};
}

SearchProfile nearest_profile(const Dataset& data, std::span<const Row> rows, std::int64_t min_pts,
                              Team& team) {
  const std::size_t dims = data.dims();
  // With few dimensions and no times, neither the space nor the tree depends on the length.
  if (dims <= few_dims && !data.constraints.has_times())
    return {.length = 1, .needs_distances = true};
  const auto sample = sample_of(
      rows, std::clamp<std::size_t>(rows.size() / 32, 4, std::min<std::size_t>(32 * dims, 1024)));
  // The whole table is denser than the sample, and a search goes past the first neighbour.
  const double neighbours =
      std::min(neighbours_needed(data, rows, min_pts), static_cast<double>(rows.size()));
  const double share =
      neighbours * static_cast<double>(sample.size()) / static_cast<double>(rows.size());
  const double shrinkage = std::pow(share, 1 / static_cast<double>(dims));
  // A search has no use for ties with its k-th neighbour, so it reaches a little short of them.
  return {.length = nearest_in_sample(data, sample, team) * std::min(shrinkage, 0.999),
          .needs_distances = true};
}

}  // namespace dbscan::detail
