#include <algorithm>
#include <dbscan/choose_eps.hpp>
#include <dbscan/cluster.hpp>
#include <dbscan/features.hpp>

#include "hierarchy/spanning_tree.hpp"
#include "hierarchy/sweep.hpp"
#include "parallel/filled_vector.hpp"
#include "search/core_distances.hpp"
#include "search/search_profile.hpp"
#include "table/checks.hpp"

namespace dbscan {

using namespace detail;

std::vector<double> k_distances(const Points& points, std::int64_t min_pts,
                                const Options& options) {
  if (compares_features(options.metric)) return k_distances(Features(points), min_pts, options);
  check_min_pts(min_pts);
  check_eps_options(points, options);
  const auto formula = make_formula_for_any_eps(options, points);
  const Dataset data(points, options, *formula);
  Team team(options, 2 * useful_threads(points));

  RowList rows = data.usable_rows(options.nan, team);
  std::vector<double> distances = filled_vector(points.rows, HUGE_VAL, team);
  if (rows.size > 0) {
    const SearchProfile profile = nearest_profile(data, rows.span(), min_pts, team);
    with_index(data, std::move(rows), profile, 0.1, team, [&](const Index& index) {
      const Repeats repeats(index, team);
      const NearestSearch search(index, repeats, team);
      team.progress().begin_stage(0.98);
      const Buffer<double> keys = core_distance_keys(search, min_pts, HUGE_VAL, nullptr, team);
      write_by_row(search, keys.data(), distances.data(), team);
    });
  }
  team.progress().finish();
  return distances;
}

Sweep sweep(const Points& points, const std::vector<double>& eps_values, std::int64_t min_pts,
            const Options& options) {
  if (compares_features(options.metric))
    return sweep(Features(points), eps_values, min_pts, options);
  std::ranges::for_each(eps_values, check_eps);
  check_min_pts(min_pts);
  check_eps_options(points, options);
  if (eps_values.size() <= most_separate_runs(min_pts)) {
    return sweep_by_runs(points.rows, eps_values, options,
                         [&](Output output, double eps, const Options& own) {
                           return cluster_into(output, points, eps, min_pts, own);
                         });
  }

  const auto formula = make_formula_for_any_eps(options, points);
  const Dataset data(points, options, *formula);
  Team team(options, 2 * useful_threads(points));
  std::vector<double> border_distances;
  const Hierarchy tree = build_hierarchy(data, options.nan, min_pts, std::ranges::max(eps_values),
                                         &border_distances, team);
  Sweep found = sweep_hierarchy(tree, border_distances, eps_values, team);
  team.progress().finish();
  return found;
}

}  // namespace dbscan
