#include <dbscan/cluster.hpp>
#include <dbscan/features.hpp>

#include "dbscan/run_dbscan.hpp"
#include "dbscan/small_clusters.hpp"
#include "parallel/filled_vector.hpp"
#include "table/checks.hpp"

namespace dbscan {
namespace {

using namespace detail;

void check_call(const Points& points, double eps, std::int64_t min_pts, const Options& options) {
  check_eps(eps);
  check_min_pts(min_pts);
  check_options(points, options);
}

std::size_t label_rows(Output output, const Points& points, double eps, std::int64_t min_pts,
                       const Options& options, Team& team) {
  const auto formula = make_formula(options, points.columns, eps);
  const Dataset data(points, options, *formula);
  std::size_t n_clusters = run_dbscan(output, data, formula->radius(eps), min_pts, options, team);
  n_clusters = drop_small_clusters(output, points.rows, n_clusters, options.min_cluster_size, team);
  team.progress().finish();
  return n_clusters;
}

}  // namespace

std::size_t cluster_into(Output output, const Points& points, double eps, std::int64_t min_pts,
                         const Options& options) {
  if (compares_features(options.metric)) {
    return cluster_into(output, Features(points), eps, min_pts, options);
  }
  check_call(points, eps, min_pts, options);
  if (points.rows > 0 && output.labels == nullptr) refuse("the labels buffer is null");
  Team team(options, useful_threads(points));
  return label_rows(output, points, eps, min_pts, options, team);
}

Result cluster(const Points& points, double eps, std::int64_t min_pts, const Options& options) {
  if (compares_features(options.metric)) return cluster(Features(points), eps, min_pts, options);
  check_call(points, eps, min_pts, options);
  Team team(options, useful_threads(points));
  Result result{filled_vector<std::int64_t>(points.rows, 0, team),
                filled_vector<std::uint8_t>(points.rows, 0, team)};
  result.n_clusters =
      label_rows({result.labels.data(), result.core.data()}, points, eps, min_pts, options, team);
  return result;
}

}  // namespace dbscan
