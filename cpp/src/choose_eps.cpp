#include <algorithm>
#include <dbscan/choose_eps.hpp>
#include <dbscan/cluster.hpp>

#include "eps/core_readings.hpp"
#include "eps/joins.hpp"
#include "input/checks.hpp"

namespace dbscan {
namespace {

using namespace detail;

constexpr std::size_t max_sweep_values = 100'000'000;

/// The counts at each of `reaches`, which rise. Rows outside `rows` count as noise.
Sweep sweep_rows(const Dataset& data, Selection rows, const std::vector<double>& reaches,
                 std::int64_t min_pts, Team& team) {
  const std::vector<std::int64_t> zeros(reaches.size());
  Sweep counts{zeros, zeros,
               std::vector(reaches.size(), static_cast<std::int64_t>(data.points.rows))};
  if (rows.size == 0 || reaches.empty()) return counts;

  const Ruler ruler(data, std::move(rows), 0.05, team);
  const Levels levels(ruler, reaches, min_pts, 0.3, team);
  counts.n_core = count_up_to(levels.size(), ruler.index().tree.size(), team,
                              [&](std::size_t i) { return levels.core[i]; });
  std::ranges::transform(counts.n_noise, count_clustered(ruler, levels, 0.45, team),
                         counts.n_noise.begin(), std::minus());
  std::ranges::transform(counts.n_core, count_joins(ruler, levels, 0.45, 0.99, team),
                         counts.n_clusters.begin(), std::minus());
  return counts;
}

}  // namespace

std::vector<double> k_distances(const Points& points, std::int64_t min_pts,
                                const Options& options) {
  check_min_pts(min_pts);
  check_eps_options(points, options);
  const auto formula = formula_for_any_eps(options, points);
  const Dataset data(points, options, *formula);
  Team team(options, 2 * useful_threads(points));

  Selection rows = usable_rows(data, options.nan, team);
  std::vector<double> distances(points.rows, HUGE_VAL);
  if (rows.size > 0) {
    const Ruler ruler(data, std::move(rows), 0.1, team);
    const Tree& tree = ruler.index().tree;
    const Buffer<double> readings = core_readings(ruler, min_pts, HUGE_VAL, nullptr, 0.98, team);
    team.for_each(tree.size(), 4096, [&](std::size_t i) {
      distances[tree.row(i)] = formula->eps_for(ruler.distance_of(readings[i]));
    });
  }
  team.finish();
  return distances;
}

Sweep sweep(const Points& points, const std::vector<double>& eps_values, std::int64_t min_pts,
            const Options& options) {
  std::ranges::for_each(eps_values, check_eps);
  if (eps_values.size() > max_sweep_values)
    refuse("eps_values has ", eps_values.size(), " values, but the most is ", max_sweep_values);
  check_min_pts(min_pts);
  check_eps_options(points, options);
  const auto formula = formula_for_any_eps(options, points);
  const Dataset data(points, options, *formula);
  Team team(options, 4 * useful_threads(points));

  Selection rows = usable_rows(data, options.nan, team);
  const std::size_t usable = rows.size;
  const auto loners = static_cast<std::int64_t>(remove_loners(data, rows, 0, min_pts, team).size());
  // An eps needs a run of its own if zero rows neighbour everything there, or if its square is
  // out of range at the scale of the data.
  const bool has_zero_rows = rows.size < usable;
  const auto is_shared = [&](double eps) {
    const double scaled = formula->reach(eps) * formula->scale();
    return !(has_zero_rows && eps >= formula->zero_row_distance()) &&
           (formula->norm() != Norm::l2 || (scaled > 0x1p-440 && scaled < 0x1p440));
  };

  std::vector<double> reaches;
  for (const double eps : eps_values) {
    if (is_shared(eps)) reaches.push_back(formula->reach(eps));
  }
  std::ranges::sort(reaches);
  reaches.erase(std::unique(reaches.begin(), reaches.end()), reaches.end());
  const Sweep counts = sweep_rows(data, std::move(rows), reaches, min_pts, team);

  Sweep found;
  const auto add = [&](auto n_clusters, auto n_core, auto n_noise) {
    found.n_clusters.push_back(static_cast<std::int64_t>(n_clusters));
    found.n_core.push_back(n_core);
    found.n_noise.push_back(n_noise);
  };
  for (const double eps : eps_values) {
    if (is_shared(eps)) {
      const auto i = static_cast<std::size_t>(
          std::ranges::lower_bound(reaches, formula->reach(eps)) - reaches.begin());
      add(counts.n_clusters[i] + loners, counts.n_core[i] + loners, counts.n_noise[i] - loners);
    } else {
      Options late = options;
      if (options.progress) late.progress = [&](double) { return options.progress(0.99); };
      const Result run = cluster(points, eps, min_pts, late);
      add(run.n_clusters, std::ranges::count(run.core, 1), std::ranges::count(run.labels, noise));
    }
  }
  team.finish();
  return found;
}

}  // namespace dbscan
