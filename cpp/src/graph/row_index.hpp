#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/metric_rows.hpp"
#include "table/constraints.hpp"

namespace dbscan::detail {

/// Rows with their times and groups.
struct ConstrainedRows {
  const MetricRows& values;
  Constraints constraints;
};

/// Finds neighbours by the deciding formula, times and groups included.
///
/// The rows are cut into blocks by group and time, each with its own filter, so that a query meets
/// few rows that its constraints rule out.
///
/// Each search takes two functions. `is_wanted(query, target)` may spare a pair from being
/// measured, and `found(query, target, distance)` gets those that are within the query's radius.
class RowIndex {
 public:
  /// `rows` are in the order of their groups and times, and must outlive the index. `radius` is as
  /// for `MetricRows::index`.
  RowIndex(const ConstrainedRows& table, std::span<const Row> rows, double radius, Team& team);

  /// The queries are rows of `from`. An indexed row does not find itself.
  template <class IsWanted, class Found>
  void search(const ConstrainedRows& from, std::span<Query> queries, const IsWanted& is_wanted,
              const Found& found) const {
    search_blocks(from, queries, blocks_.size(), measuring(from, is_wanted, found));
  }

  /// Visits each pair of indexed rows once. The progress goes from the share `begin` to `end`.
  template <class IsWanted, class Found>
  void for_pairs(Team& team, double begin, double end, const IsWanted& is_wanted,
                 const Found& found) const {
    pair_blocks(team, begin, end, measuring(table_, is_wanted, found));
  }

 private:
  struct Block {
    std::span<const Row> rows;
    std::unique_ptr<CandidateIndex> filter;
  };

  /// A visitor that checks each wanted candidate against the constraints and the deciding formula.
  template <class IsWanted, class Found>
  [[nodiscard]] VisitCandidates measuring(const ConstrainedRows& from, const IsWanted& is_wanted,
                                          const Found& found) const {
    return [this, &from, &is_wanted, &found](Query& query, std::span<const Row> candidates) {
      const Row itself = &from.values == &table_.values ? query.row : no_point;
      const bool is_constrained = !from.constraints.empty();
      std::size_t measured = 0;
      for (const Row target : candidates) {
        if (target == itself || !is_wanted(query, target)) continue;
        if (is_constrained && !from.constraints.allow(query.row, table_.constraints, target))
          continue;
        const double distance = table_.values.distance(from.values, query.row, target);
        ++measured;
        if (distance <= query.radius) found(query, target, distance);
        if (query.radius < 0) break;
      }
      return measured;
    };
  }

  /// Searches those of the first `blocks` blocks that each query could have a neighbour in.
  void search_blocks(const ConstrainedRows& from, std::span<Query> queries, std::size_t blocks,
                     const VisitCandidates& visit) const;
  void pair_blocks(Team& team, double begin, double end, const VisitCandidates& visit) const;

  ConstrainedRows table_;
  std::size_t size_;
  double radius_;
  std::vector<Block> blocks_;
};

/// Calls `work(queries)` in parallel, for batches of `rows` that all start with `radius`.
template <class Work>
void for_query_batches(std::span<const Row> rows, double radius, Team& team, const Work& work) {
  team.for_ranges(rows.size(), queries_per_search, [&](std::size_t first, std::size_t last) {
    Query queries[queries_per_search];
    for (std::size_t i = first; i < last; ++i) queries[i - first] = {rows[i], radius};
    work(std::span(queries, last - first));
  });
}

}  // namespace dbscan::detail
