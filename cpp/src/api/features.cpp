#include <algorithm>
#include <cmath>
#include <dbscan/features.hpp>

#include "dbscan/small_clusters.hpp"
#include "features/read_features.hpp"
#include "graph/pair_dbscan.hpp"
#include "graph/row_hierarchy.hpp"
#include "hierarchy/sweep.hpp"
#include "table/checks.hpp"

namespace dbscan {
namespace {

using namespace detail;

void check_search(const Features& rows, std::int64_t min_pts, const Options& options) {
  check_min_pts(min_pts);
  check_features(rows, options);
  check_eps_options(zero_column(rows), options);
}

}  // namespace

std::size_t cluster_into(Output output, const Features& rows, double eps, std::int64_t min_pts,
                         const Options& options) {
  check_clustering(rows, eps, min_pts, options);
  const std::size_t n = shape_of(rows).rows;
  if (n > 0 && output.labels == nullptr) refuse("the labels buffer is null");
  Team team(options, useful_threads_for(rows));
  const FoldedFeatures folded(rows, min_pts, options, team);
  std::size_t n_clusters =
      cluster_pairs(output, folded.table, folded.distinct, folded.rule, eps, options.border, team);
  n_clusters = drop_small_clusters(output, n, n_clusters, options.min_cluster_size, team);
  team.progress().finish();
  return n_clusters;
}

Result cluster(const Features& rows, double eps, std::int64_t min_pts, const Options& options) {
  check_clustering(rows, eps, min_pts, options);
  const std::size_t n = shape_of(rows).rows;
  Result result{std::vector<std::int64_t>(n), std::vector<std::uint8_t>(n)};
  result.n_clusters =
      cluster_into({result.labels.data(), result.core.data()}, rows, eps, min_pts, options);
  return result;
}

std::vector<double> k_distances(const Features& rows, std::int64_t min_pts,
                                const Options& options) {
  check_search(rows, min_pts, options);
  Team team(options, 2 * useful_threads_for(rows));
  const FoldedFeatures folded(rows, min_pts, options, team);
  const RowHierarchy found(folded.table, folded.distinct, folded.rule, HUGE_VAL, 0.98, team);
  team.progress().finish();
  return found.core_distances();
}

Hierarchy hierarchy(const Features& rows, std::int64_t min_pts, const Options& options) {
  check_search(rows, min_pts, options);
  Team team(options, 2 * useful_threads_for(rows));
  const FoldedFeatures folded(rows, min_pts, options, team);
  Hierarchy tree =
      RowHierarchy(folded.table, folded.distinct, folded.rule, HUGE_VAL, 0.3, team).hierarchy();
  team.progress().finish();
  return tree;
}

Sweep sweep(const Features& rows, const std::vector<double>& eps_values, std::int64_t min_pts,
            const Options& options) {
  for (const double eps : eps_values) check_eps_for(options.metric, eps);
  check_search(rows, min_pts, options);
  if (eps_values.size() <= most_separate_runs(min_pts)) {
    return sweep_by_runs(shape_of(rows).rows, eps_values, options,
                         [&](Output output, double eps, const Options& own) {
                           return cluster_into(output, rows, eps, min_pts, own);
                         });
  }
  Team team(options, 2 * useful_threads_for(rows));
  const FoldedFeatures folded(rows, min_pts, options, team);
  const RowHierarchy found(folded.table, folded.distinct, folded.rule, std::ranges::max(eps_values),
                           0.3, team);
  const std::vector<double> border_distances = found.border_distances();
  Sweep counts = sweep_hierarchy(found.hierarchy(), border_distances, eps_values, team);
  team.progress().finish();
  return counts;
}

}  // namespace dbscan
