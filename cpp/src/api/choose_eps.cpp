#include <algorithm>
#include <dbscan/choose_eps.hpp>
#include <dbscan/cluster.hpp>

#include "search/core_distances.hpp"
#include "search/search_profile.hpp"
#include "table/checks.hpp"

namespace dbscan {

using namespace detail;

std::vector<double> k_distances(const Points& points, std::int64_t min_pts,
                                const Options& options) {
  check_min_pts(min_pts);
  check_eps_options(points, options);
  const auto formula = make_formula_for_any_eps(options, points);
  const Dataset data(points, options, *formula);
  Team team(options, 2 * useful_threads(points));

  RowList rows = data.usable_rows(options.nan, team);
  std::vector<double> distances(points.rows, HUGE_VAL);
  if (rows.size > 0) {
    const SearchProfile profile = nearest_profile(data, rows.span(), min_pts, team);
    with_index(data, std::move(rows), profile, 0.1, team, [&](const Index& index) {
      const Repeats repeats(index, team);
      const NearestSearch search(index, repeats, team);
      team.progress().begin_stage(0.98);
      const Buffer<double> keys = core_distance_keys(search, min_pts, HUGE_VAL, nullptr, team);
      team.for_each(index.tree().size(), 4096, [&](std::size_t i) {
        distances[index.tree().row(i)] = formula->eps_for(search.distance_of(keys[i]));
      });
    });
  }
  team.progress().finish();
  return distances;
}

Sweep sweep(const Points& points, const std::vector<double>& eps_values, std::int64_t min_pts,
            const Options& options) {
  std::ranges::for_each(eps_values, check_eps);
  check_min_pts(min_pts);
  check_eps_options(points, options);
  Sweep found;
  for (const double eps : eps_values) {
    Options own = options;
    const auto done = static_cast<double>(found.n_core.size());
    if (options.progress)
      own.progress = [&](double share) {
        return options.progress(0.99 * (done + share) / static_cast<double>(eps_values.size()));
      };
    const Result run = cluster(points, eps, min_pts, own);
    found.n_clusters.push_back(static_cast<std::int64_t>(run.n_clusters));
    found.n_core.push_back(std::ranges::count(run.core, 1));
    found.n_noise.push_back(std::ranges::count(run.labels, noise));
  }
  Progress(options.progress).finish();
  return found;
}

}  // namespace dbscan
