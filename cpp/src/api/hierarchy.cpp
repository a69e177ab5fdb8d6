#include <cmath>
#include <dbscan/features.hpp>
#include <dbscan/hierarchy.hpp>

#include "hierarchy/spanning_tree.hpp"
#include "table/checks.hpp"

namespace dbscan {

using namespace detail;

Hierarchy hierarchy(const Points& points, std::int64_t min_pts, const Options& options) {
  if (compares_features(options.metric)) return hierarchy(Features(points), min_pts, options);
  check_min_pts(min_pts);
  check_eps_options(points, options);
  const auto formula = make_formula_for_any_eps(options, points);
  const Dataset data(points, options, *formula);
  Team team(options, 2 * useful_threads(points));
  Hierarchy result = build_hierarchy(data, options.nan, min_pts, HUGE_VAL, nullptr, team);
  team.progress().finish();
  return result;
}

}  // namespace dbscan
