#include "dbscan/run_dbscan.hpp"

#include "dbscan/core_points.hpp"
#include "dbscan/expansion.hpp"
#include "dbscan/labels.hpp"
#include "dbscan/zero_rows.hpp"
#include "search/search_profile.hpp"

namespace dbscan::detail {
namespace {

/// What one call asks for.
struct Job {
  Output output;
  const Dataset& data;
  double radius;
  std::int64_t min_pts;
  Border border;
};

/// Where the progress stands after each step. In many dimensions the searches take nearly all the
/// time.
struct StageEnds {
  double index;
  double core;
  double expansion;
  double borders = 0.99;
};

/// DBSCAN itself: index the rows, find the core points, expand them into clusters, attach the
/// borders.
void cluster_rows(const Job& job, RowList rows, Numbering& numbering, Team& team) {
  const StageEnds ends =
      job.data.dims() <= 8 ? StageEnds{0.25, 0.55, 0.8} : StageEnds{0.03, 0.7, 0.92};
  const SearchProfile profile = range_profile(job.data, rows.span(), job.radius, job.min_pts);

  with_index(job.data, std::move(rows), profile, ends.index, team, [&](const Index& index) {
    const Neighbours neighbours(index, index, job.radius, team);

    team.progress().begin_stage(ends.core);
    CorePoints points = find_core_points(neighbours, job.min_pts, team);

    team.progress().begin_stage(ends.expansion);
    CoreComponents components = expand_clusters(neighbours, points.core, team);
    const Clusters clusters = number_clusters(index.tree(), std::move(points.core),
                                              std::move(components), numbering, team);

    team.progress().begin_stage(ends.borders);
    attach_borders(job.output, neighbours, clusters, points.border_candidates, job.border, team);
  });
}

}  // namespace

std::size_t run_dbscan(Output output, const Dataset& data, double radius, std::int64_t min_pts,
                       const Options& options, Team& team) {
  const std::size_t n = data.points.rows;
  RowList rows = data.usable_rows(options.nan, team);
  const std::vector<Row> singletons = remove_isolated_zero_rows(data, rows, radius, min_pts, team);
  if (rows.size < n) write_noise(output, n, team);

  Numbering numbering(n);
  for (const Row row : singletons) numbering.mark(row);
  if (rows.size > 0) {
    cluster_rows({output, data, radius, min_pts, options.border}, std::move(rows), numbering, team);
  } else {
    numbering.assign_numbers();
  }
  for (const Row row : singletons) {
    output.labels[row] = numbering.number(row);
    if (output.core != nullptr) output.core[row] = 1;
  }
  return numbering.size();
}

}  // namespace dbscan::detail
