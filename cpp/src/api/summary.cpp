#include <algorithm>
#include <cmath>
#include <dbscan/cluster.hpp>
#include <dbscan/summary.hpp>

#include "summary/members.hpp"
#include "summary/statistics.hpp"
#include "table/checks.hpp"

namespace dbscan {
namespace {

using namespace detail;

std::size_t count_clusters(const std::int64_t* labels, std::size_t rows) {
  std::int64_t highest = noise;
  for (std::size_t row = 0; row < rows; ++row) {
    if (labels[row] < noise || labels[row] >= static_cast<std::int64_t>(rows))
      refuse("labels must be from -1 to below the number of rows, but row ", row, " has ",
             labels[row]);
    highest = std::max(highest, labels[row]);
  }
  return static_cast<std::size_t>(highest + 1);
}

Summary blank_summary(std::size_t n_clusters, std::size_t columns) {
  Summary summary;
  summary.columns = columns;
  for (auto* counts : {&summary.size, &summary.n_core}) counts->resize(n_clusters);
  for (auto* totals : {&summary.weight, &summary.radius}) totals->resize(n_clusters);
  for (auto* rows : {&summary.central_row, &summary.first_row, &summary.last_row})
    rows->assign(n_clusters, -1);
  for (auto* places : {&summary.centre, &summary.low, &summary.high, &summary.extent})
    places->assign(n_clusters * columns, NAN);
  return summary;
}

}  // namespace

Summary summarise(const Points& points, const std::int64_t* labels, const std::uint8_t* core,
                  const Options& options) {
  check_options(points, options);
  if (points.rows > 0 && labels == nullptr) refuse("labels is null");
  const std::size_t n_clusters = count_clusters(labels, points.rows);
  // No search is made, so any eps will do. From 1 up, the cosine leaves a zero row at the origin.
  const auto formula = make_formula(options, points.columns, 1);
  const Dataset data(points, options, *formula);
  Team team(options, useful_threads(points) / 4);
  const Members members(data.usable_rows(options.nan, team).span(), labels, core, n_clusters, team);
  Summary summary = blank_summary(n_clusters, points.columns);

  // The threads share out the small clusters, and then work together on each large one.
  const std::size_t large = std::max<std::size_t>(points.rows / (8 * team.size()), 1U << 14U);
  const std::size_t grain = 1 + (n_clusters / (64 * team.size()));
  team.progress().begin_stage(0.99);
  team.for_ranges(n_clusters, grain, [&](std::size_t first, std::size_t last) {
    ClusterStatistics alone(data, options.metric, summary, nullptr);
    for (std::size_t cluster = first; cluster < last; ++cluster) {
      const auto rows = members.of(cluster);
      summary.size[cluster] = static_cast<std::int64_t>(rows.size());
      summary.n_core[cluster] = members.n_core(cluster);
      if (!rows.empty() && rows.size() < large) alone.describe(cluster, rows);
    }
  });
  for (std::size_t cluster = 0; cluster < n_clusters; ++cluster) {
    if (const auto rows = members.of(cluster); rows.size() >= large)
      ClusterStatistics(data, options.metric, summary, &team).describe(cluster, rows);
  }
  team.progress().finish();
  return summary;
}

}  // namespace dbscan
