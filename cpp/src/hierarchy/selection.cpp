#include "hierarchy/selection.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <utility>

#include "base/ids.hpp"
#include "hierarchy/children.hpp"

namespace dbscan::detail {
namespace {

constexpr std::size_t grain = 1U << 14U;

/// Stabilities that are equal on paper, as they often are on a lattice, differ by rounding. Those
/// that agree to this share count as equal.
constexpr double stability_tolerance = 1e-12;

using Flags = std::vector<std::uint8_t>;

bool may_select(const CondensedCluster& cluster, const SelectionRule& rule) {
  return cluster.parent != no_cluster || rule.allow_single_cluster;
}

/// Flags each cluster that the method takes unless it also takes an ancestor.
Flags candidates(const std::vector<CondensedCluster>& clusters, const SelectionRule& rule) {
  Children children(clusters);
  Flags taken(clusters.size());
  std::vector<double> best(clusters.size());
  for (std::size_t i = clusters.size(); i-- > 0;) {
    const CondensedCluster& cluster = clusters[i];
    const double below = children.sum(i, [&](std::uint32_t child) { return best[child]; });
    const bool wins = rule.method == Method::leaf
                          ? children.is_leaf(i)
                          : cluster.size <= rule.max_cluster_size &&
                                cluster.stability >= below * (1 - stability_tolerance);
    taken[i] = wins && may_select(cluster, rule) ? 1 : 0;
    best[i] = wins ? cluster.stability : below;
  }
  return taken;
}

/// For each cluster, the highest flagged one among itself and its ancestors.
std::vector<std::uint32_t> highest(const std::vector<CondensedCluster>& clusters,
                                   const Flags& flags) {
  std::vector<std::uint32_t> found(clusters.size(), no_cluster);
  for (std::uint32_t i = 0; i < clusters.size(); ++i) {
    if (clusters[i].parent != no_cluster) found[i] = found[clusters[i].parent];
    if (found[i] == no_cluster && flags[i] != 0) found[i] = i;
  }
  return found;
}

/// The level at `eps` over the level at `peak_eps`, or 1 if that is more.
double share_of_peak(double eps, double peak_eps) { return eps <= peak_eps ? 1 : peak_eps / eps; }

void lower_to(std::atomic<Row>& lowest, Row row) {
  Row seen = lowest.load(std::memory_order_relaxed);
  while (row < seen && !lowest.compare_exchange_weak(seen, row, std::memory_order_relaxed)) {
  }
}

}  // namespace

std::vector<std::uint32_t> select_clusters(const std::vector<CondensedCluster>& clusters,
                                           const SelectionRule& rule) {
  std::vector<std::uint32_t> selected = highest(clusters, candidates(clusters, rule));
  if (rule.min_eps == 0) return selected;

  // Both comparisons with min_eps are strict, as scikit-learn's are.
  Flags taken(clusters.size());
  for (std::size_t i = clusters.size(); i-- > 0;) {
    const CondensedCluster& cluster = clusters[i];
    const bool gives_way = selected[i] == i ? cluster.birth_eps < rule.min_eps
                                            : taken[i] != 0 && cluster.birth_eps <= rule.min_eps;
    if (selected[i] == i) taken[i] = 1;
    if (gives_way && may_select(clusters[cluster.parent], rule)) taken[cluster.parent] = 1;
  }
  return highest(clusters, taken);
}

void label_rows(SelectionOutput output, std::size_t rows, Exits exits,
                std::vector<CondensedCluster>& clusters, const std::vector<std::uint32_t>& selected,
                double min_eps, Team& team) {
  // A root was born at infinity, so it would hold every outlier. It labels only its dense rows.
  const auto cluster_of = [&](std::size_t row) {
    if (exits.eps[row] == HUGE_VAL) return no_cluster;
    const std::uint32_t index = selected[exits.cluster[row]];
    if (index == no_cluster || clusters[index].parent != no_cluster) return index;
    return exits.eps[row] <= (min_eps > 0 ? min_eps : clusters[index].end_eps) ? index : no_cluster;
  };

  std::vector<std::atomic<Row>> lowest_row(clusters.size());
  for (auto& row : lowest_row) row.store(no_point, std::memory_order_relaxed);
  team.for_each(rows, grain, [&](std::size_t row) {
    const std::uint32_t index = cluster_of(row);
    output.labels[row] = index;
    if (index != no_cluster) lower_to(lowest_row[index], static_cast<Row>(row));
  });

  std::vector<std::pair<Row, std::uint32_t>> order;
  for (std::uint32_t i = 0; i < clusters.size(); ++i) {
    if (lowest_row[i] != no_point) order.emplace_back(lowest_row[i], i);
  }
  std::ranges::sort(order);
  for (std::int64_t label = 0; const auto& entry : order) clusters[entry.second].label = label++;
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    clusters[i].selected = clusters[i].label != noise;
    if (selected[i] != no_cluster) clusters[i].label = clusters[selected[i]].label;
  }

  team.for_each(rows, grain, [&](std::size_t row) {
    const auto index = static_cast<std::uint32_t>(output.labels[row]);
    output.labels[row] = index != no_cluster ? clusters[index].label : noise;
    if (output.probabilities != nullptr) {
      output.probabilities[row] =
          index != no_cluster ? share_of_peak(exits.eps[row], clusters[index].end_eps) : 0;
    }
  });
}

void score_outliers(double* scores, std::size_t rows, Exits exits,
                    const std::vector<CondensedCluster>& clusters, Team& team) {
  std::vector<double> peak_eps(clusters.size(), HUGE_VAL);
  for (std::size_t i = clusters.size(); i-- > 0;) {
    peak_eps[i] = std::min(peak_eps[i], clusters[i].end_eps);
    if (const std::uint32_t parent = clusters[i].parent; parent != no_cluster)
      peak_eps[parent] = std::min(peak_eps[parent], peak_eps[i]);
  }
  team.for_each(rows, grain, [&](std::size_t row) {
    const double eps = exits.eps[row];
    scores[row] = eps < HUGE_VAL ? 1 - share_of_peak(eps, peak_eps[exits.cluster[row]]) : 1;
  });
}

}  // namespace dbscan::detail
