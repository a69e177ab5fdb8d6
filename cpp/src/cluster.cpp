#include <algorithm>
#include <dbscan/cluster.hpp>

#include "input/checks.hpp"
#include "passes/borders.hpp"
#include "passes/core_points.hpp"
#include "passes/expansion.hpp"
#include "passes/small_clusters.hpp"
#include "run/prefetch.hpp"

namespace dbscan {
namespace {

using namespace detail;

/// Where the progress stands after each step. In many dimensions the searches are all that counts.
struct Milestones {
  double index;
  double core;
  double expansion;
};

Milestones milestones_for(std::size_t dims) {
  return dims <= 8 ? Milestones{0.25, 0.55, 0.8} : Milestones{0.03, 0.7, 0.92};
}

void write_noise(Output output, std::size_t rows, Team& team) {
  team.for_ranges(rows, 1U << 16U, [&](std::size_t first, std::size_t last) {
    std::fill(output.labels + first, output.labels + last, noise);
    if (output.core != nullptr) std::fill(output.core + first, output.core + last, 0);
  });
}

/// Attaches the border points of a leaf, and writes all its labels.
void label_leaf(Output output, Origin& origin, const Clusters& clusters, const Fringe& fringe,
                Border border) {
  const Tree& tree = origin.neighbours.targets().tree;
  const NodeId leaf = origin.leaf;
  const auto rows = tree.rows(leaf);
  const Row* ahead = tree.ahead_of(rows);

  const Mask core = clusters.core[leaf];
  LeafClusters numbers;
  if (const ClusterRange range = clusters.in[leaf]; range.lowest >= range.highest) {
    numbers.fill(range.lowest);
  } else {
    std::copy_n(&clusters.of[tree[leaf].first], rows.size(), numbers.begin());
  }
  if (const Mask rest = tree.slots(leaf) & ~core; rest != 0) {
    const LeafClusters borders = attach_borders(origin, clusters, fringe, border);
    for_slots(rest, [&](unsigned slot) { numbers[slot] = borders[slot]; });
  }

  for (std::size_t slot = 0; slot < rows.size(); ++slot) {
    prefetch(&output.labels[ahead[slot]]);
    output.labels[rows[slot]] = numbers[slot] != no_cluster ? numbers[slot] : noise;
  }
  for (std::size_t slot = 0; output.core != nullptr && slot < rows.size(); ++slot) {
    output.core[rows[slot]] = (core >> slot) & 1U;
  }
}

/// What one call asks for.
struct Job {
  Output output;
  const Dataset& data;
  double reach;
  std::int64_t min_pts;
  const Options& options;
};

/// DBSCAN itself.
void cluster_rows(const Job& job, Selection rows, Grain coarsest, Numbering& numbering,
                  Team& team) {
  const Milestones progress = milestones_for(job.data.dims());
  const Route route = choose_route(job.data, rows.span(), job.reach, job.min_pts, team, coarsest);
  const Index index(job.data, std::move(rows), route, progress.index, team);
  Neighbours neighbours(index, index, job.reach, team);
  neighbours.watch_close_calls();

  team.next_loop_ends_at(progress.core);
  CorePoints points = find_core_points(neighbours, job.min_pts, team);

  team.next_loop_ends_at(progress.expansion);
  Expansion expansion = expand_clusters(neighbours, points.core, team);
  const Clusters clusters =
      number_clusters(index.tree, std::move(points.core), std::move(expansion), numbering, team);

  team.next_loop_ends_at(0.99);
  search_from_leaves(neighbours, team, [&](Origin& origin) {
    label_leaf(job.output, origin, clusters, points.fringe[origin.leaf], job.options.border);
  });
}

/// Labels every row, also those that need no search. Returns the number of clusters.
std::size_t label_all(const Job& job, Grain coarsest, Team& team) {
  const std::size_t n = job.data.points.rows;
  Selection rows = usable_rows(job.data, job.options.nan, team);
  const std::vector<Row> loners = remove_loners(job.data, rows, job.reach, job.min_pts, team);
  if (rows.size < n) write_noise(job.output, n, team);

  Numbering numbering(n);
  for (const Row row : loners) numbering.mark(row);
  if (rows.size == 0) {
    numbering.close();
  } else {
    try {
      cluster_rows(job, std::move(rows), coarsest, numbering, team);
    } catch (const TooCoarse& failure) {
      return label_all(job, failure.finer, team);
    }
  }
  for (const Row row : loners) {
    job.output.labels[row] = numbering.number(row);
    if (job.output.core != nullptr) job.output.core[row] = 1;
  }
  return numbering.size();
}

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

  std::size_t n_clusters =
      label_all({output, data, formula->reach(eps), min_pts, options}, Grain::sketches, team);
  n_clusters = drop_small_clusters(output, points.rows, n_clusters, options.min_cluster_size, team);
  team.finish();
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
