#include "graph/pair_dbscan.hpp"

#include <atomic>
#include <utility>
#include <vector>

#include "base/union_find.hpp"
#include "dbscan/clusters.hpp"

namespace dbscan::detail {
namespace {

constexpr std::size_t grain = 4096;
constexpr auto relaxed = std::memory_order_relaxed;

/// One pass over the pairs adds up the weights around each row, and joins the rows that are known
/// to be core by then. The other pairs wait in a list until all core rows are known. If they do not
/// fit there, they are searched for again.
class PairDbscan {
 public:
  PairDbscan(const ConstrainedRows& table, const DistinctRows& distinct, const CoreRule& rule,
             double eps, Team& team)
      : table_(table),
        distinct_(distinct),
        rule_(rule),
        eps_(eps),
        team_(team),
        index_(table, distinct.rows(), eps, team),
        core_(distinct.table_size()),
        components_(distinct.table_size()),
        capacity_((2 * distinct.rows().size()) + (1U << 19U)),
        waiting_(capacity_) {}

  void find_core_rows() {
    Buffer<std::atomic<double>> sums(distinct_.table_size());
    const auto update_flag = [&](Row row, double sum) {
      if (rule_.is_monotonic() && rule_.is_surely_reached(sum)) core_[row].store(true, relaxed);
    };
    for_distinct_rows([&](Row row) {
      components_.start(row);
      sums[row].store(rule_.weight(row), relaxed);
      update_flag(row, rule_.weight(row));
    });
    const auto add_neighbour = [&](Row row, Row neighbour) {
      if (is_core(row)) return;
      const double weight = rule_.weight(neighbour);
      double sum = sums[row].load(relaxed);
      while (!sums[row].compare_exchange_weak(sum, sum + weight, relaxed)) continue;
      update_flag(row, sum + weight);
    };
    index_.for_pairs(
        team_, 0.1, 0.8,
        [&](const Query& query, Row other) {
          return !are_core(query.row, other) || are_apart(query.row, other);
        },
        [&](const Query& query, Row other, double /*distance*/) {
          add_neighbour(query.row, other);
          add_neighbour(other, query.row);
          if (are_core(query.row, other)) {
            components_.join(query.row, other);
          } else if (!has_overflowed()) {
            const std::size_t place = waiting_count_.fetch_add(1, relaxed);
            if (place < capacity_) waiting_[place] = {query.row, other};
          }
        });

    const RowList in_doubt = rows_where(distinct_.rows(), team_, [&](Row row) {
      const double sum = sums[row].load(relaxed);
      if (rule_.is_surely_reached(sum)) core_[row].store(true, relaxed);
      return !is_core(row) && !rule_.is_surely_missed(sum);
    });
    settle_exactly(in_doubt.span());
  }

  void join_core_rows() {
    for_waiting_pairs(
        0.8, 0.9, [&](Row a, Row b) { return are_core(a, b) && are_apart(a, b); },
        [&](Row a, Row b) { components_.join(a, b); });
  }

  /// For each distinct row, the core row whose cluster it is in, or `no_point`.
  Buffer<std::atomic<Row>> attach_borders(Border border) {
    Buffer<std::atomic<Row>> owners(distinct_.table_size());
    for_distinct_rows([&](Row row) { owners[row].store(is_core(row) ? row : no_point, relaxed); });
    if (border == Border::noise) return owners;

    // Clusters are numbered in the order of their roots.
    const auto is_better = [&](Row row, Row offered, Row held) {
      if (held == no_point) return true;
      if (border == Border::first) return components_.root(offered) < components_.root(held);
      const double ours = table_.values.distance(table_.values, row, offered);
      const double theirs = table_.values.distance(table_.values, row, held);
      return ours == theirs ? wins_tie(table_, offered, held) : ours < theirs;
    };
    for_waiting_pairs(
        0.9, 0.98, [&](Row a, Row b) { return is_core(a) != is_core(b); },
        [&](Row row, Row core) {
          if (is_core(row)) std::swap(row, core);
          Row held = owners[row].load(relaxed);
          while (is_better(row, core, held) &&
                 !owners[row].compare_exchange_weak(held, core, relaxed))
            continue;
        });
    return owners;
  }

  std::size_t write_labels(Output output, const Buffer<std::atomic<Row>>& owners) {
    Numbering numbering(distinct_.table_size());
    for_distinct_rows([&](Row row) {
      if (is_core(row) && components_.is_root(row)) numbering.mark(row);
    });
    numbering.assign_numbers();
    team_.for_each(distinct_.table_size(), grain, [&](std::size_t i) {
      const Row row = distinct_.representative(static_cast<Row>(i));
      const Row owner = row == no_point ? no_point : owners[row].load(relaxed);
      output.labels[i] = owner == no_point ? noise : numbering.number(components_.root(owner));
      if (output.core != nullptr) output.core[i] = row != no_point && is_core(row) ? 1 : 0;
    });
    return numbering.size();
  }

 private:
  struct Pair {
    Row a;
    Row b;
  };

  [[nodiscard]] bool is_core(Row row) const { return core_[row].load(relaxed); }
  [[nodiscard]] bool are_core(Row a, Row b) const { return is_core(a) && is_core(b); }
  bool are_apart(Row a, Row b) { return components_.root(a) != components_.root(b); }
  [[nodiscard]] bool has_overflowed() const { return waiting_count_.load(relaxed) > capacity_; }

  template <class Work>
  void for_distinct_rows(const Work& work) {
    const auto rows = distinct_.rows();
    team_.for_each(rows.size(), grain, [&](std::size_t i) { work(rows[i]); });
  }

  /// Calls `work(a, b)` for the waiting pairs that pass `is_wanted(a, b)`, and perhaps for other
  /// neighbours that do. The progress goes from the share `begin` to `end`.
  template <class IsWanted, class Work>
  void for_waiting_pairs(double begin, double end, const IsWanted& is_wanted, const Work& work) {
    if (has_overflowed()) {
      return index_.for_pairs(
          team_, begin, end, [&](const Query& query, Row b) { return is_wanted(query.row, b); },
          [&](const Query& query, Row b, double /*distance*/) { work(query.row, b); });
    }
    team_.for_each(waiting_count_, grain, [&](std::size_t i) {
      if (is_wanted(waiting_[i].a, waiting_[i].b)) work(waiting_[i].a, waiting_[i].b);
    });
  }

  void settle_exactly(std::span<const Row> rows) {
    for_query_batches(rows, eps_, team_, [&](std::span<Query> queries) {
      std::vector<ExactSum> sums(queries.size());
      index_.search(
          table_, queries, [](const Query&, Row) { return true; },
          [&](const Query& query, Row other, double /*distance*/) {
            rule_.add_exactly(sums[&query - queries.data()], other);
          });
      for (std::size_t i = 0; i < queries.size(); ++i) {
        rule_.add_exactly(sums[i], queries[i].row);
        core_[queries[i].row].store(rule_.is_reached(sums[i]), relaxed);
      }
    });
  }

  const ConstrainedRows& table_;
  const DistinctRows& distinct_;
  const CoreRule& rule_;
  double eps_;
  Team& team_;
  RowIndex index_;
  std::vector<std::atomic<bool>> core_;  // A flag that is set stays set.
  UnionFind components_;
  std::size_t capacity_;
  Buffer<Pair> waiting_;
  alignas(64) std::atomic<std::size_t> waiting_count_ = 0;
};

}  // namespace

bool wins_tie(const ConstrainedRows& table, Row a, Row b) {
  std::partial_ordering order = table.values.compare(a, b);
  if (std::is_eq(order)) order = table.constraints.compare(a, b);
  return std::is_eq(order) ? a < b : std::is_lt(order);
}

std::size_t cluster_pairs(Output output, const ConstrainedRows& table, const DistinctRows& distinct,
                          const CoreRule& rule, double eps, Border border, Team& team) {
  PairDbscan run(table, distinct, rule, eps, team);
  run.find_core_rows();
  run.join_core_rows();
  return run.write_labels(output, run.attach_borders(border));
}

}  // namespace dbscan::detail
