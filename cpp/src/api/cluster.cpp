#include <dbscan/cluster.hpp>

#include "dbscan/run_dbscan.hpp"
#include "dbscan/small_clusters.hpp"
#include "table/checks.hpp"

namespace dbscan {
namespace {

using namespace detail;

void check_call(const Points& points, double eps, std::int64_t min_pts, const Options& options) {
  check_eps(eps);
  check_min_pts(min_pts);
  check_options(points, options);
}

}  // namespace

std::size_t cluster_into(Output output, const Points& points, double eps, std::int64_t min_pts,
                         const Options& options) {
  check_call(points, eps, min_pts, options);
  if (points.rows > 0 && output.labels == nullptr) refuse("the labels buffer is null");
  const auto formula = make_formula(options, points.columns, eps);
  const Dataset data(points, options, *formula);
  Team team(options, useful_threads(points));

  std::size_t n_clusters = run_dbscan(output, data, formula->radius(eps), min_pts, options, team);
  n_clusters = drop_small_clusters(output, points.rows, n_clusters, options.min_cluster_size, team);
  team.progress().finish();
  return n_clusters;
}

Result cluster(const Points& points, double eps, std::int64_t min_pts, const Options& options) {
  check_call(points, eps, min_pts, options);
  Result result{std::vector<std::int64_t>(points.rows), std::vector<std::uint8_t>(points.rows)};
  result.n_clusters =
      cluster_into({result.labels.data(), result.core.data()}, points, eps, min_pts, options);
  return result;
}

}  // namespace dbscan
