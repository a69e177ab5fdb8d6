#include "graph/row_hierarchy.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "graph/core_distance.hpp"
#include "hierarchy/boruvka.hpp"
#include "hierarchy/edge_sort.hpp"

namespace dbscan::detail {
namespace {

constexpr std::size_t grain = 4096;

/// The lightest edges that left a row's component when the row last searched, lightest first. With
/// one end fixed, edges of one rank are in the order of their other rows.
struct ListedEdges {
  static constexpr std::size_t capacity = 6;

  [[nodiscard]] bool is_full() const { return size == capacity; }

  [[nodiscard]] bool has_room_for(Rank rank, Row target) const {
    return !is_full() || std::pair(rank, target) < std::pair(ranks.back(), targets.back());
  }

  void insert(Rank rank, Row target) {
    std::size_t place = is_full() ? capacity - 1 : size++;
    for (; place > 0 && std::pair(rank, target) < std::pair(ranks[place - 1], targets[place - 1]);
         --place) {
      ranks[place] = ranks[place - 1];
      targets[place] = targets[place - 1];
    }
    ranks[place] = rank;
    targets[place] = target;
  }

  std::array<Rank, capacity> ranks{};
  std::array<Row, capacity> targets{};
  std::uint32_t size = capacity;  // Before the first search, it is full of edges to the row itself.
};

/// Boruvka's rounds. A search here costs up to a pass over all rows, so a row searches again only
/// when all its listed edges have fallen inside its component, and a later edge could still be that
/// component's lightest. The largest component never searches.
class Rounds {
 public:
  Rounds(const ConstrainedRows& table, const RowIndex& index, std::span<const Row> rows,
         std::span<const double> core, double highest, Team& team)
      : table_(table),
        index_(index),
        rows_(rows),
        core_(core),
        highest_(highest),
        team_(team),
        forest_(rows.size()),
        components_(core.size(), no_label),
        lists_(core.size()) {
    for (Label i = 0; i < rows.size(); ++i) {
      components_[rows[i]] = i;
      lists_[rows[i]].targets.fill(rows[i]);
    }
  }

  std::span<Edge> run() {
    for (std::size_t before = SIZE_MAX;
         forest_.components() > 1 && forest_.components() < before;) {
      before = forest_.components();
      LightestEdges lightest(before, team_);
      const Label largest = largest_component();
      const RowList stale = rows_where(rows_, team_, [&](Row row) {
        return components_[row] != largest && !offer_listed(row, lightest) && lists_[row].is_full();
      });
      team_.progress().follow_next_loop(0.5);
      for_query_batches(stale.span(), highest_, team_,
                        [&](std::span<Query> queries) { search(queries, lightest); });

      const Buffer<Label> numbers =
          forest_.contract(team_, [&](Label i) { return lightest.edge(i); });
      team_.for_each(rows_.size(), grain, [&](std::size_t i) {
        components_[rows_[i]] = numbers[components_[rows_[i]]];
      });
    }
    return forest_.edges();
  }

 private:
  [[nodiscard]] Label largest_component() const {
    std::vector<Row> sizes(forest_.components());
    for (const Row row : rows_) ++sizes[components_[row]];
    return static_cast<Label>(std::ranges::max_element(sizes) - sizes.begin());
  }

  /// Returns whether the row had a listed edge that still leaves its component.
  bool offer_listed(Row row, LightestEdges& lightest) const {
    const ListedEdges& list = lists_[row];
    for (std::size_t i = 0; i < list.size; ++i) {
      const Label other = components_[list.targets[i]];
      if (other == components_[row]) continue;
      lightest.offer(components_[row], {list.ranks[i], edge_rows(row, list.targets[i]), other});
      return true;
    }
    return false;
  }

  void search(std::span<Query> queries, LightestEdges& lightest) {
    const auto cannot_be_lightest = [&](const Query& query) {
      return lists_[query.row].ranks.back() > lightest.rank(components_[query.row]);
    };
    queries = {queries.begin(), std::remove_if(queries.begin(), queries.end(), cannot_be_lightest)};
    for (const Query& query : queries) lists_[query.row].size = 0;

    const auto rank_at = [&](const Query& query, Row target, double distance) {
      return rank_of(distance, std::max(core_[query.row], core_[target]));
    };
    index_.search(
        table_, queries,
        [&](const Query& query, Row target) {
          return components_[target] != components_[query.row] && components_[target] != no_label &&
                 lists_[query.row].has_room_for(rank_at(query, target, 0), target);
        },
        [&](Query& query, Row target, double distance) {
          ListedEdges& list = lists_[query.row];
          const Rank rank = rank_at(query, target, distance);
          if (list.has_room_for(rank, target)) list.insert(rank, target);
          if (list.is_full()) query.radius = weight_of(list.ranks.back());
        });
    for (const Query& query : queries) offer_listed(query.row, lightest);
  }

  const ConstrainedRows& table_;
  const RowIndex& index_;
  std::span<const Row> rows_;
  std::span<const double> core_;
  double highest_;
  Team& team_;
  Forest forest_;
  // These two have an entry for each row of the table.
  std::vector<Label> components_;
  std::vector<ListedEdges> lists_;
};

}  // namespace

RowHierarchy::RowHierarchy(const ConstrainedRows& table, const DistinctRows& distinct,
                           const CoreRule& rule, double highest, double progress, Team& team)
    : table_(table),
      distinct_(distinct),
      highest_(std::min(highest, std::numeric_limits<double>::max())),
      team_(team),
      index_(table, distinct.rows(), highest, team),
      core_(distinct.table_size(), HUGE_VAL) {
  team.progress().begin_stage(progress);
  team.progress().follow_next_loop();
  for_query_batches(distinct.rows(), highest_, team, [&](std::span<Query> queries) {
    std::vector<CoreDistance> found(queries.size(), CoreDistance(rule, highest_));
    const auto add = [&](Query& query, Row neighbour, double distance) {
      CoreDistance& own = found[&query - queries.data()];
      own.add(neighbour, distance);
      query.radius = own.radius();
    };
    for (Query& query : queries) add(query, query.row, 0);
    index_.search(table, queries, [&](const Query&, Row row) { return rule.weight(row) > 0; }, add);
    for (std::size_t i = 0; i < queries.size(); ++i) core_[queries[i].row] = found[i].result();
  });
  copy_to_repeats(core_);
}

std::vector<double> RowHierarchy::border_distances() const {
  std::vector<double> lowest = core_;
  for_query_batches(distinct_.rows(), highest_, team_, [&](std::span<Query> queries) {
    const auto take = [&](Query& query, Row other, double distance) {
      lowest[query.row] = std::max(distance, core_[other]);
      query.radius = std::min(highest_, std::nextafter(lowest[query.row], -1.0));
    };
    for (Query& query : queries) take(query, query.row, 0);
    index_.search(
        table_, queries,
        [&](const Query& query, Row other) { return core_[other] <= query.radius; }, take);
  });
  copy_to_repeats(lowest);
  return lowest;
}

Hierarchy RowHierarchy::hierarchy() const {
  const RowList rows =
      rows_where(distinct_.rows(), team_, [&](Row row) { return core_[row] < HUGE_VAL; });
  team_.progress().begin_stage(0.98);
  std::vector<Edge> edges;
  {
    Rounds rounds(table_, index_, rows.span(), core_, highest_, team_);
    const std::span<Edge> found = rounds.run();
    edges.assign(found.begin(), found.end());
  }
  // The edge from a folded row to its representative weighs their core distance, and no edge of
  // that row can be lighter.
  for (Row row = 0; row < core_.size(); ++row) {
    const Row first = distinct_.representative(row);
    if (first != row && core_[row] < HUGE_VAL) edges.push_back({first, row, core_[row]});
  }
  return {core_, sorted_edges(edges, team_)};
}

void RowHierarchy::copy_to_repeats(std::vector<double>& values) const {
  team_.for_each(values.size(), grain, [&](std::size_t row) {
    const Row first = distinct_.representative(static_cast<Row>(row));
    if (first != no_point && first != row) values[row] = values[first];
  });
}

}  // namespace dbscan::detail
