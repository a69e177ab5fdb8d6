#include "hierarchy/sweep.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <vector>

#include "base/union_find.hpp"

namespace dbscan::detail {
namespace {

using Counts = std::vector<std::int64_t>;

/// For each of the rising `levels`, how many of `values` are at most that.
Counts count_up_to(std::span<const double> levels, std::span<const double> values, Team& team) {
  Counts totals(levels.size() + 1);
  std::mutex totals_mutex;
  const std::size_t grain = std::max<std::size_t>(1U << 15U, levels.size());
  team.for_ranges(values.size(), grain, [&](std::size_t first, std::size_t last) {
    Counts counts(totals.size());
    for (const double value : values.subspan(first, last - first)) {
      ++counts[std::ranges::lower_bound(levels, value) - levels.begin()];
    }
    const std::scoped_lock lock(totals_mutex);
    std::ranges::transform(totals, counts, totals.begin(), std::plus());
  });
  std::partial_sum(totals.begin(), totals.end(), totals.begin());
  return totals;
}

/// For each of the rising `levels`, the most rows that the edges up to it join into one component.
Counts largest_components(std::span<const double> levels, const Hierarchy& hierarchy, Team& team) {
  const std::size_t rows = hierarchy.core_distances.size();
  UnionFind components(rows);
  Buffer<std::uint32_t> sizes(rows);
  team.for_each(rows, 1U << 15U, [&](std::size_t row) {
    components.start(static_cast<Row>(row));
    sizes[row] = 1;
  });

  Counts largest;
  std::uint32_t most = 1;
  std::size_t joined = 0;
  for (const double level : levels) {
    for (; joined < hierarchy.edges.size() && hierarchy.edges[joined].weight <= level; ++joined) {
      const Row a = components.root(hierarchy.edges[joined].a);
      const Row b = components.root(hierarchy.edges[joined].b);
      components.join(a, b);
      most = std::max(most, sizes[std::min(a, b)] = sizes[a] + sizes[b]);
      if (joined % (1U << 16U) == 0) team.checkpoint();
    }
    largest.push_back(most);
  }
  return largest;
}

/// Adds the counts of one clustering to a sweep.
void add_run(Sweep& sweep, Output run, std::size_t rows, std::size_t n_clusters) {
  Counts sizes(n_clusters + 1);  // The first is for noise, which has no core points.
  std::int64_t n_noise = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    sizes[run.labels[row] - noise] += run.core[row];
    n_noise += run.labels[row] == noise ? 1 : 0;
  }
  sweep.n_clusters.push_back(static_cast<std::int64_t>(n_clusters));
  sweep.n_core.push_back(std::reduce(sizes.begin(), sizes.end()));
  sweep.n_noise.push_back(n_noise);
  sweep.n_largest.push_back(std::ranges::max(sizes));
}

}  // namespace

Sweep sweep_hierarchy(const Hierarchy& hierarchy, std::span<const double> border_distances,
                      std::span<const double> eps_values, Team& team) {
  std::vector<double> levels(eps_values.begin(), eps_values.end());
  std::ranges::sort(levels);
  const Counts core = count_up_to(levels, hierarchy.core_distances, team);
  const Counts clustered = count_up_to(levels, border_distances, team);
  const Counts largest = largest_components(levels, hierarchy, team);

  Sweep sweep;
  for (const double eps : eps_values) {
    const auto level = std::ranges::lower_bound(levels, eps) - levels.begin();
    // Each edge of a forest makes one component fewer.
    const auto edges =
        std::ranges::upper_bound(hierarchy.edges, eps, {}, &Edge::weight) - hierarchy.edges.begin();
    sweep.n_clusters.push_back(core[level] - edges);
    sweep.n_core.push_back(core[level]);
    sweep.n_noise.push_back(std::ssize(border_distances) - clustered[level]);
    sweep.n_largest.push_back(std::min(largest[level], core[level]));
  }
  return sweep;
}

Sweep sweep_by_runs(std::size_t rows, std::span<const double> eps_values, const Options& options,
                    const ClusterAt& cluster_at) {
  Sweep found;
  Options own = options;
  if (options.progress) {
    own.progress = [&](double share) {
      const double done = static_cast<double>(found.n_core.size()) + share;
      return options.progress(0.99 * done / static_cast<double>(eps_values.size()));
    };
  }
  Buffer<std::int64_t> labels(rows);
  Buffer<std::uint8_t> core(rows);
  for (const double eps : eps_values) {
    const std::size_t clusters = cluster_at({labels.data(), core.data()}, eps, own);
    add_run(found, {labels.data(), core.data()}, rows, clusters);
  }
  Progress(options.progress).finish();
  return found;
}

}  // namespace dbscan::detail
