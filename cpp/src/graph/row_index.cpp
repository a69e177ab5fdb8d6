#include "graph/row_index.hpp"

#include <algorithm>
#include <utility>

namespace dbscan::detail {
namespace {

/// A smaller block would cost more to set up than it saves.
constexpr std::size_t smallest_block = 2048;

/// Whether row `a` of one table comes before row `b` of another, by group and then by time.
bool precedes(const Constraints& ours, Row a, const Constraints& theirs, Row b) {
  if (ours.groups != nullptr && ours.groups[a] != theirs.groups[b]) {
    return ours.groups[a] < theirs.groups[b];
  }
  if (const auto* times = std::get_if<RealTimes>(&ours.times)) {
    return times->values[a] < std::get<RealTimes>(theirs.times).values[b];
  }
  const auto* times = std::get_if<IntegerTimes>(&ours.times);
  return times != nullptr && times->values[a] < std::get<IntegerTimes>(theirs.times).values[b];
}

}  // namespace

RowIndex::RowIndex(const ConstrainedRows& table, std::span<const Row> rows, double radius,
                   Team& team)
    : table_(table), size_(rows.size()), radius_(radius) {
  while (!rows.empty()) {
    const auto is_near_first = [&](Row row) { return table.constraints.allow(rows[0], row); };
    const auto near =
        static_cast<std::size_t>(std::ranges::partition_point(rows, is_near_first) - rows.begin());
    const auto block = rows.first(std::min(std::max(near, smallest_block), rows.size()));
    blocks_.push_back({block, table.values.index(block, radius, team)});
    rows = rows.subspan(block.size());
  }
}

void RowIndex::search_blocks(const ConstrainedRows& from, std::span<Query> queries,
                             std::size_t blocks, const VisitCandidates& visit) const {
  const Constraints& ours = table_.constraints;
  const Constraints& theirs = from.constraints;
  const auto all = std::span(blocks_).first(blocks);
  const auto blocks_for = [&](Row query) {
    const auto is_too_early = [&](const Block& block) {
      const Row last = block.rows.back();
      return precedes(ours, last, theirs, query) && !theirs.allow(query, ours, last);
    };
    const auto is_not_too_late = [&](const Block& block) {
      const Row first = block.rows.front();
      return !precedes(theirs, query, ours, first) || theirs.allow(query, ours, first);
    };
    return std::pair(std::ranges::partition_point(all, is_too_early),
                     std::ranges::partition_point(all, is_not_too_late));
  };
  while (!queries.empty()) {
    const auto range = blocks_for(queries[0].row);
    std::size_t alike = theirs.empty() ? queries.size() : 1;
    while (alike < queries.size() && blocks_for(queries[alike].row) == range) ++alike;
    for (auto block = range.first; block < range.second; ++block) {
      block->filter->search(from.values, queries.first(alike), visit);
    }
    queries = queries.subspan(alike);
  }
}

void RowIndex::pair_blocks(Team& team, double begin, double end,
                           const VisitCandidates& visit) const {
  double done = 0;
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    done += static_cast<double>(blocks_[i].rows.size()) / static_cast<double>(size_);
    team.progress().begin_stage(begin + ((end - begin) * done));
    blocks_[i].filter->for_pairs(team, visit);
    if (i == 0) continue;
    for_query_batches(blocks_[i].rows, radius_, team,
                      [&](std::span<Query> queries) { search_blocks(table_, queries, i, visit); });
  }
}

}  // namespace dbscan::detail
