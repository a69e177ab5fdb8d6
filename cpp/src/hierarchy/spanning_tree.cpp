#include "hierarchy/spanning_tree.hpp"

#include <algorithm>
#include <cmath>

#include "hierarchy/border_distances.hpp"
#include "hierarchy/boruvka_rounds.hpp"
#include "hierarchy/edge_sort.hpp"
#include "search/search_profile.hpp"

namespace dbscan::detail {
namespace {

/// Longer lists would spare some searching, but their memory would grow with `min_pts`.
constexpr std::int64_t longest_list = 126;

/// Without weights, at most `min_pts - 2` other points are strictly within a core distance. With
/// them there may be any number, so the lists get some room to spare.
std::size_t list_length(const Dataset& data, std::int64_t min_pts) {
  if (min_pts - 2 > longest_list) return 0;
  const std::int64_t length = data.weights == nullptr ? min_pts - 2 : (2 * min_pts) - 2;
  return static_cast<std::size_t>(std::clamp<std::int64_t>(length, 0, longest_list));
}

}  // namespace

Hierarchy build_hierarchy(const Dataset& data, Nan nan, std::int64_t min_pts, double highest_eps,
                          std::vector<double>* border_distances, Team& team) {
  RowList rows = data.usable_rows(nan, team);
  Hierarchy result{std::vector<double>(data.points.rows, HUGE_VAL), {}};
  if (border_distances != nullptr) *border_distances = result.core_distances;
  if (rows.size == 0) return result;

  const SearchProfile profile = nearest_profile(data, rows.span(), min_pts, team);
  Forest forest = with_index(data, std::move(rows), profile, 0.05, team, [&](const Index& index) {
    const Repeats repeats(index, team);
    const NearestSearch search(index, repeats, team);
    const double highest =
        highest_eps == HUGE_VAL ? HUGE_VAL : search.key_of(data.formula->radius(highest_eps));

    team.progress().begin_stage(0.4);
    InnerNeighbours inner(index.tree().size(), list_length(data, min_pts));
    const Buffer<double> core = core_distance_keys(search, min_pts, highest, &inner, team);
    write_by_row(search, core.data(), result.core_distances.data(), team);

    if (border_distances != nullptr) {
      team.progress().begin_stage(0.55);
      const Buffer<double> keys = border_distance_keys(search, core.data(), highest, team);
      write_by_row(search, keys.data(), border_distances->data(), team);
    }

    team.progress().begin_stage(0.95);
    Forest found = spanning_forest(search, core.data(), std::move(inner), highest, team);
    const std::span<Edge> edges = found.edges();
    team.for_each(edges.size(), 4096,
                  [&](std::size_t i) { edges[i].weight = search.eps_for(edges[i].weight); });
    return found;
  });
  result.edges = sorted_edges(forest.edges(), team);
  return result;
}

}  // namespace dbscan::detail
