#include "graph/distance_hierarchy.hpp"

#include <algorithm>
#include <numeric>

#include "base/quantile.hpp"
#include "graph/core_distance.hpp"
#include "graph/distance_checks.hpp"
#include "hierarchy/boruvka.hpp"
#include "hierarchy/edge_sort.hpp"
#include "table/usable_rows.hpp"

namespace dbscan::detail {
namespace {

/// Calls `work(row, neighbours)` in parallel for each row that passes `is_wanted`.
template <class IsWanted, class Work>
void for_lists(const DistanceLists& lists, double limit, Team& team, const IsWanted& is_wanted,
               const Work& work) {
  team.for_ranges(lists.rows, std::max<std::size_t>(lists.grain, 16),
                  [&](std::size_t first, std::size_t last) {
                    std::vector<Neighbour> neighbours;
                    for (auto row = static_cast<Row>(first); row < last; ++row) {
                      if (!is_wanted(row)) continue;
                      neighbours.clear();
                      lists.read(row, limit, neighbours);
                      work(row, neighbours);
                    }
                  });
}

/// One of Boruvka's rounds among the edges up to `limit`. Each entry is offered to the components
/// at both of its ends. Returns whether any were joined.
bool join_lightest(const DistanceLists& lists, const std::vector<double>& core, double limit,
                   Forest& forest, std::vector<Label>& components, Team& team) {
  const std::size_t before = forest.components();
  LightestEdges lightest(before, team);
  const auto is_core = [&](Row row) { return core[row] <= limit; };
  for_lists(lists, limit, team, is_core, [&](Row row, const std::vector<Neighbour>& neighbours) {
    const Label own = components[row];
    for (const auto& [other, distance] : neighbours) {
      if (components[other] == own || !is_core(other)) continue;
      const Rank rank = rank_of(distance, std::max(core[row], core[other]));
      if (rank > lightest.rank(own) && rank > lightest.rank(components[other])) continue;
      lightest.offer(own, {rank, edge_rows(row, other), components[other]});
      lightest.offer(components[other], {rank, edge_rows(row, other), own});
    }
  });
  const Buffer<Label> numbers = forest.contract(team, [&](Label i) { return lightest.edge(i); });
  team.for_each(lists.rows, 16384,
                [&](std::size_t row) { components[row] = numbers[components[row]]; });
  return forest.components() < before;
}

}  // namespace

std::vector<double> listed_core_distances(const DistanceLists& lists, std::int64_t min_pts,
                                          const Options& options, Team& team) {
  const double origin = 0;
  const Table table(Points(&origin, Scalar::float64, lists.rows, 1, 0, 0), options);
  const DistinctRows rows(table, usable_rows(table, options.nan, team), nullptr, team);
  const CoreRule rule(rows, options.weights, min_pts);
  std::vector<double> core(lists.rows);
  team.progress().follow_next_loop();
  for_lists(
      lists, any_distance, team, [](Row) { return true; },
      [&](Row row, const std::vector<Neighbour>& neighbours) {
        CoreDistance found(rule, any_distance);
        for (const auto& [other, distance] : neighbours) found.add(other, distance);
        core[row] = found.result();
      });
  return core;
}

// The first rounds join near neighbours, and a row is far quicker to read for those alone. So they
// have a limit, which is lifted once rounds under it stop paying.
std::vector<Edge> listed_spanning_forest(const DistanceLists& lists,
                                         const std::vector<double>& core, Team& team) {
  Forest forest(lists.rows);
  std::vector<Label> components(lists.rows);
  std::iota(components.begin(), components.end(), Label{0});
  std::vector<double> finite = core;
  std::erase(finite, HUGE_VAL);
  if (finite.empty()) return {};
  double limit = quantile(finite, 0.98);
  for (const std::size_t never_core = lists.rows - finite.size();
       forest.components() > never_core + 1;) {
    const std::size_t before = forest.components();
    team.progress().follow_next_loop(0.25);
    const bool has_joined = join_lightest(lists, core, limit, forest, components, team);
    if (!has_joined && limit == any_distance) break;
    if (4 * (before - forest.components()) < before - never_core) limit = any_distance;
  }
  return sorted_edges(forest.edges(), team);
}

}  // namespace dbscan::detail
