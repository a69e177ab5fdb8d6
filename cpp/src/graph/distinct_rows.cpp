#include "graph/distinct_rows.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>

#include "base/hash.hpp"
#include "base/prefetch.hpp"

namespace dbscan::detail {
namespace {

constexpr std::size_t grain = 2048;
constexpr auto relaxed = std::memory_order_relaxed;

}  // namespace

DistinctRows::DistinctRows(const Table& table, const RowList& usable, const MetricRows* values,
                           Team& team)
    : table_size_(table.points.rows), representatives_(table_size_) {
  std::fill_n(representatives_.data(), table_size_, no_point);
  for (const Row row : usable.span()) representatives_[row] = row;
  if (values != nullptr) fold(table, usable.span(), *values, team);
  distinct_ = rows_where(usable.span(), team, [&](Row row) { return representative(row) == row; });
  if (table.constraints.empty()) return;
  std::stable_sort(distinct_.rows.data(), distinct_.rows.data() + distinct_.size,
                   [&](Row a, Row b) { return std::is_lt(table.constraints.compare(a, b)); });
}

// All threads fill one hash table with open addressing. A slot that is taken only ever passes to a
// lower repeat of its row.
void DistinctRows::fold(const Table& table, std::span<const Row> usable, const MetricRows& values,
                        Team& team) {
  const std::size_t capacity = std::bit_ceil((2 * usable.size()) + 2);
  const int shift = 64 - std::countr_zero(capacity);
  Buffer<std::atomic<Row>> slots(capacity);
  team.for_each(capacity, 16 * grain, [&](std::size_t i) { slots[i].store(no_point, relaxed); });

  const auto claim_slot = [&](Row row, std::size_t slot) {
    for (Row held = slots[slot].load(relaxed);;) {
      if (held == no_point || (std::is_eq(values.compare(row, held)) &&
                               std::is_eq(table.constraints.compare(row, held)))) {
        if (held < row || slots[slot].compare_exchange_weak(held, row, relaxed)) return slot;
      } else {
        slot = (slot + 1) % capacity;
        held = slots[slot].load(relaxed);
      }
    }
  };
  Buffer<std::size_t> places(usable.size());
  team.for_ranges(usable.size(), grain / 4, [&](std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) {
      std::uint64_t hash = values.hash(usable[i]);
      table.constraints.for_each(
          [&](const auto& keys) { hash = hash_with(hash, keys[usable[i]]); });
      places[i] = hash >> shift;
      prefetch(&slots[places[i]]);
    }
    for (std::size_t i = first; i < last; ++i) {
      const bool folds = values.coincides_with_repeats(usable[i]);
      places[i] = folds ? claim_slot(usable[i], places[i]) : capacity;
    }
  });
  team.for_each(usable.size(), grain, [&](std::size_t i) {
    if (places[i] < capacity) representatives_[usable[i]] = slots[places[i]].load(relaxed);
  });
}

CoreRule::CoreRule(const DistinctRows& distinct, const double* weights, std::int64_t min_pts)
    : weights_(weights), min_pts_(min_pts), totals_(distinct.table_size()) {
  double magnitudes = 0;
  bool are_whole = true;
  for (Row row = 0; row < totals_.size(); ++row) {
    if (distinct.representative(row) == no_point) continue;
    const double weight = weights != nullptr ? weights[row] : 1;
    totals_[distinct.representative(row)] += weight;
    magnitudes += std::abs(weight);
    is_monotonic_ &= weight >= 0;
    are_whole &= weights == nullptr || weight == std::floor(weight);
  }
  const auto goal = static_cast<double>(min_pts);
  enough_ = too_little_ = goal;
  if (are_whole && magnitudes < 0x1p53) return;

  // A sum of terms of one sign errs by a share of itself, and any sum by a share of the magnitudes
  // of its terms. If those may overflow, the NaN leaves every sum in doubt.
  const double margin =
      2 * summation_error(totals_.size()) * (is_monotonic_ ? goal : goal + magnitudes);
  enough_ = magnitudes < 0x1p1000 ? goal + margin : std::numeric_limits<double>::quiet_NaN();
  too_little_ = enough_ - (2 * margin);
  next_repeats_.assign(totals_.size(), no_point);
  for (Row row = 0; row < totals_.size(); ++row) {
    const Row first = distinct.representative(row);
    if (first != no_point && first != row)
      next_repeats_[row] = std::exchange(next_repeats_[first], row);
  }
}

void CoreRule::add_exactly(ExactSum& sum, Row distinct) const {
  DBSCAN_ASSERT(!next_repeats_.empty());
  for (Row row = distinct; row != no_point; row = next_repeats_[row]) sum.add(weights_[row]);
}

}  // namespace dbscan::detail
