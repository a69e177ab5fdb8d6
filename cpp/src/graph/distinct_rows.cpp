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

/// Sets `lowest[row]`, for each of `rows`, to the lowest of them that has the same values and
/// `constraints`.
///
/// All threads fill one hash table with open addressing. A slot that is taken only ever passes to a
/// lower repeat of its row.
void find_lowest_repeats(std::span<const Row> rows, const MetricRows& values,
                         const Constraints& constraints, Buffer<Row>& lowest, Team& team) {
  const std::size_t capacity = std::bit_ceil((2 * rows.size()) + 2);
  const int shift = 64 - std::countr_zero(capacity);
  Buffer<std::atomic<Row>> slots(capacity);
  team.for_each(capacity, 16 * grain, [&](std::size_t i) { slots[i].store(no_point, relaxed); });

  const auto claim_slot = [&](Row row, std::size_t slot) {
    for (Row held = slots[slot].load(relaxed);;) {
      if (held == no_point ||
          (std::is_eq(values.compare(row, held)) && std::is_eq(constraints.compare(row, held)))) {
        if (held < row || slots[slot].compare_exchange_weak(held, row, relaxed)) return slot;
      } else {
        slot = (slot + 1) % capacity;
        held = slots[slot].load(relaxed);
      }
    }
  };
  Buffer<std::size_t> places(rows.size());
  team.for_ranges(rows.size(), grain / 4, [&](std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) {
      std::uint64_t hash = values.hash(rows[i]);
      constraints.for_each([&](const auto& keys) { hash = hash_with(hash, keys[rows[i]]); });
      places[i] = hash >> shift;
      prefetch(&slots[places[i]]);
    }
    for (std::size_t i = first; i < last; ++i) {
      const bool folds = values.coincides_with_repeats(rows[i]);
      places[i] = folds ? claim_slot(rows[i], places[i]) : capacity;
    }
  });
  team.for_each(rows.size(), grain, [&](std::size_t i) {
    lowest[rows[i]] = places[i] < capacity ? slots[places[i]].load(relaxed) : rows[i];
  });
}

/// What is left of `rows` once enough weight to make a core point is taken from each end.
std::span<const Row> middle_of(std::span<const Row> rows, const CoreRule& rule) {
  for (double sum = 0; !rows.empty() && !rule.is_surely_reached(sum); rows = rows.subspan(1)) {
    sum += rule.weight(rows.front());
  }
  for (double sum = 0; !rows.empty() && !rule.is_surely_reached(sum);
       rows = rows.first(rows.size() - 1)) {
    sum += rule.weight(rows.back());
  }
  return rows;
}

}  // namespace

DistinctRows::DistinctRows(const Table& table, const RowList& usable, const MetricRows* values,
                           Team& team)
    : table_size_(table.points.rows), representatives_(table_size_) {
  std::fill_n(representatives_.data(), table_size_, no_point);
  for (const Row row : usable.span()) representatives_[row] = row;
  if (values != nullptr) {
    find_lowest_repeats(usable.span(), *values, table.constraints, representatives_, team);
  }
  distinct_ = rows_where(usable.span(), team, [&](Row row) { return representative(row) == row; });
  if (table.constraints.empty()) return;
  std::stable_sort(distinct_.rows.data(), distinct_.rows.data() + distinct_.size,
                   [&](Row a, Row b) { return std::is_lt(table.constraints.compare(a, b)); });
}

// A burst spans at most `time_eps`. So a time within `time_eps` of one of its rows is also that
// near to all the earlier ones, or to all the later ones. Any neighbour of a row in the middle is
// thus a neighbour of one whole end. That end alone makes it core and joins it to the burst, at the
// same distance. The times of the middle rows therefore decide nothing, at any eps.
bool DistinctRows::fold_bursts(const MetricRows& values, const Constraints& constraints,
                               const CoreRule& rule, Team& team) {
  if (!constraints.has_times() || !rule.is_monotonic()) return false;
  Buffer<Row> originals(table_size_);
  const auto repeats_among = [&](std::span<const Row> some) {
    find_lowest_repeats(some, values, {}, originals, team);
    return rows_where(some, team, [&](Row row) { return originals[row] != row; });
  };
  // With so few repeats in a sample, comparing the equal rows costs less than finding the bursts.
  const std::vector<Row> sample = sample_of(rows(), 256 + (rows().size() / 16));
  const std::size_t found = repeats_among(sample).size;
  if (found * found <= sample.size()) return false;

  // The lowest of equal rows stays out of the bursts, so a row with no repeat needs no sorting.
  RowList repeats = repeats_among(rows());
  std::stable_sort(repeats.rows.data(), repeats.rows.data() + repeats.size,
                   [&](Row a, Row b) { return originals[a] < originals[b]; });

  bool has_folded = false;
  for (std::span<const Row> rest = repeats.span(); !rest.empty();) {
    const auto end = std::ranges::find_if(rest.subspan(1), [&](Row row) {
      return originals[row] != originals[rest[0]] || !constraints.allow(rest[0], row);
    });
    const std::span<const Row> middle = middle_of({rest.begin(), end}, rule);
    rest = {end, rest.end()};
    if (middle.size() < 2) continue;
    const Row lowest = std::ranges::min(middle);
    for (const Row row : middle) representatives_[row] = lowest;
    has_folded = true;
  }
  if (!has_folded) return false;

  // The rows that were folded before follow their representatives.
  for (Row& row : std::span(representatives_.data(), table_size_)) {
    if (row != no_point) row = representatives_[row];
  }
  distinct_ = rows_where(rows(), team, [&](Row row) { return representative(row) == row; });
  return true;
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
