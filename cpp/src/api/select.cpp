#include <algorithm>
#include <cmath>
#include <dbscan/select.hpp>
#include <numeric>
#include <span>

#include "base/union_find.hpp"
#include "hierarchy/condense.hpp"
#include "hierarchy/selection.hpp"
#include "parallel/compact.hpp"
#include "table/checks.hpp"

namespace dbscan {

using namespace detail;

namespace {

constexpr std::size_t grain = 1U << 14U;

std::size_t threads_for(HierarchyView tree) { return 1 + (tree.rows / (2 * grain)); }

void check_hierarchy(HierarchyView tree, Team& team) {
  check_rows(tree.rows);
  if ((tree.rows > 0 && tree.core_distances == nullptr) ||
      (tree.edge_count > 0 && tree.edges == nullptr)) {
    refuse("the hierarchy's core distances or edges are null");
  }
  team.for_each(tree.edge_count, grain, [&](std::size_t i) {
    const Edge& edge = tree.edges[i];
    if (edge.a >= tree.rows || edge.b >= tree.rows)
      refuse("edge ", i, " of the hierarchy joins rows that it does not have");
    if (!(edge.weight >= (i > 0 ? tree.edges[i - 1].weight : 0)))
      refuse("the hierarchy's weights must rise from 0, but edge ", i, " has ", edge.weight);
  });
}

void check_selection(std::int64_t min_cluster_size, const SelectionRule& rule) {
  if (min_cluster_size < 1) refuse("min_cluster_size must be at least 1, not ", min_cluster_size);
  if (!(rule.min_eps >= 0 && std::isfinite(rule.min_eps)))
    refuse("min_eps must be finite and not negative, not ", rule.min_eps);
  if (!(rule.max_cluster_size > 0))
    refuse("max_cluster_size must be positive, not ", rule.max_cluster_size);
}

}  // namespace

Result cut(HierarchyView tree, double eps, const Options& options) {
  check_eps(eps);
  Team team(options, threads_for(tree));
  check_hierarchy(tree, team);
  const std::span edges(tree.edges, tree.edge_count);
  const auto kept = std::ranges::upper_bound(edges, eps, {}, &Edge::weight) - edges.begin();

  Result result{std::vector<std::int64_t>(tree.rows), std::vector<std::uint8_t>(tree.rows)};
  UnionFind parts(tree.rows);
  team.for_each(tree.rows, grain, [&](std::size_t row) {
    parts.start(static_cast<Row>(row));
    result.core[row] = tree.core_distances[row] <= eps ? 1 : 0;
    result.labels[row] = noise;
  });
  team.for_each(static_cast<std::size_t>(kept), grain,
                [&](std::size_t i) { parts.join(edges[i].a, edges[i].b); });
  result.n_clusters = compact(
      tree.rows, team,
      [&](std::size_t row) {
        return result.core[row] != 0 && parts.is_root(static_cast<Row>(row));
      },
      [&](std::size_t row, std::size_t label) {
        result.labels[row] = static_cast<std::int64_t>(label);
      });
  team.for_each(tree.rows, grain, [&](std::size_t row) {
    const Row root = parts.root(static_cast<Row>(row));
    if (root != row) result.labels[row] = result.labels[root];
  });
  team.progress().finish();
  return result;
}

std::vector<Merge> linkage(HierarchyView tree) {
  const Options options;
  Team team(options, 1);
  check_hierarchy(tree, team);
  UnionFind parts(tree.rows);
  for (Row row = 0; row < tree.rows; ++row) parts.start(row);
  std::vector<std::size_t> node_of(tree.rows);
  std::iota(node_of.begin(), node_of.end(), 0);

  std::vector<Merge> merges;
  merges.reserve(tree.rows);
  const auto size_of = [&](std::size_t node) {
    return node < tree.rows ? 1 : merges[node - tree.rows].rows;
  };
  const auto merge = [&](Row a, Row b, double eps) {
    const auto [left, right] = std::minmax({node_of[parts.root(a)], node_of[parts.root(b)]});
    if (!parts.join(a, b)) return;
    node_of[parts.root(a)] = tree.rows + merges.size();
    merges.push_back({static_cast<double>(left), static_cast<double>(right), eps,
                      size_of(left) + size_of(right)});
  };
  for (const Edge& edge : std::span(tree.edges, tree.edge_count))
    merge(edge.a, edge.b, edge.weight);
  for (Row row = 1; merges.size() + 1 < tree.rows; ++row) merge(0, row, HUGE_VAL);
  return merges;
}

std::vector<CondensedCluster> select_into(SelectionOutput output, HierarchyView tree,
                                          std::int64_t min_cluster_size, const SelectionRule& rule,
                                          const Options& options) {
  check_selection(min_cluster_size, rule);
  if (tree.rows > 0 && output.labels == nullptr) refuse("labels is null");
  Team team(options, threads_for(tree));
  check_hierarchy(tree, team);
  Buffer<std::uint32_t> own_clusters(output.last_cluster != nullptr ? 0 : tree.rows);
  Buffer<double> own_eps(output.exit_eps != nullptr ? 0 : tree.rows);
  const Exits exits{output.last_cluster != nullptr ? output.last_cluster : own_clusters.data(),
                    output.exit_eps != nullptr ? output.exit_eps : own_eps.data()};

  std::vector<CondensedCluster> clusters = condense(exits, tree, min_cluster_size, options, team);
  const std::vector<std::uint32_t> selected = select_clusters(clusters, rule);
  label_rows(output, tree.rows, exits, clusters, selected, rule.min_eps, team);
  if (output.outlier_scores != nullptr)
    score_outliers(output.outlier_scores, tree.rows, exits, clusters, team);
  team.progress().finish();
  return clusters;
}

Selection select(HierarchyView tree, std::int64_t min_cluster_size, const SelectionRule& rule,
                 const Options& options) {
  check_rows(tree.rows);
  Selection found;
  found.labels.resize(tree.rows);
  found.probabilities.resize(tree.rows);
  found.outlier_scores.resize(tree.rows);
  found.last_cluster.resize(tree.rows);
  found.exit_eps.resize(tree.rows);
  const SelectionOutput output{found.labels.data(), found.probabilities.data(),
                               found.outlier_scores.data(), found.last_cluster.data(),
                               found.exit_eps.data()};
  found.tree = select_into(output, tree, min_cluster_size, rule, options);
  for (const CondensedCluster& cluster : found.tree) found.n_clusters += cluster.selected ? 1 : 0;
  return found;
}

Selection hdbscan(const Points& points, std::int64_t min_cluster_size, std::int64_t min_pts,
                  const SelectionRule& rule, const Options& options) {
  check_selection(min_cluster_size, rule);
  Options building = options;
  Options selecting = options;
  if (options.progress) {
    constexpr double share = 0.9;
    building.progress = [&](double done) { return options.progress(share * done); };
    selecting.progress = [&](double done) { return options.progress(std::lerp(share, 1.0, done)); };
  }
  return select(hierarchy(points, min_pts, building), min_cluster_size, rule, selecting);
}

}  // namespace dbscan
