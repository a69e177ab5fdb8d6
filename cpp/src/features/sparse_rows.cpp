#include "features/sparse_rows.hpp"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "features/dense_rows.hpp"
#include "features/inverted_index.hpp"
#include "features/stable_order.hpp"
#include "metrics/scaling.hpp"

namespace dbscan::detail {
namespace {

using Entries = SparseRows::Entries;

/// Calls `step(x, y)` for each column that either row has, in order, with 0 for a missing value.
///
/// The deciding formulas add up one term a column, and a column of two zeros adds exactly nothing.
/// So a sum over these columns rounds just as that of the dense rows does.
template <class Step>
void for_either(const Entries& a, const Entries& b, const Step& step) {
  std::size_t i = 0;
  std::size_t j = 0;
  while (i < a.columns.size() && j < b.columns.size()) {
    const bool in_a = a.columns[i] <= b.columns[j];
    const bool in_b = b.columns[j] <= a.columns[i];
    // Masks choose the values, since a branch here could not be predicted.
    const auto kept = [](double value, bool keep) {
      return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & -std::uint64_t{keep});
    };
    step(kept(a.values[i], in_a), kept(b.values[j], in_b));
    i += std::size_t{in_a};
    j += std::size_t{in_b};
  }
  for (; i < a.columns.size(); ++i) step(a.values[i], 0.0);
  for (; j < b.columns.size(); ++j) step(0.0, b.values[j]);
}

template <Norm N, class Difference>
double reduced_distance(const Entries& a, const Entries& b, const Difference& difference) {
  double total = 0;
  for_either(a, b, [&](double x, double y) { total = add_axis<N>(total, difference(x, y)); });
  return total;
}

double euclidean_distance(const Entries& a, const Entries& b) {
  const auto length_at = [&](double scale) {
    return std::sqrt(
        reduced_distance<Norm::l2>(a, b, [&](double x, double y) { return (x - y) * scale; }));
  };
  const double length = length_at(1);
  const double scale = scale_for_length(length);
  return scale == 1 ? length : length_at(scale) / scale;
}

/// The number of columns in which the rows differ, divided by `columns`. If that is 0, it is
/// divided by the number of columns that either row has.
double differing_share(const Entries& a, const Entries& b, std::size_t columns) {
  std::size_t either = 0;
  std::size_t differing = 0;
  for_either(a, b, [&](double x, double y) {
    ++either;
    differing += x != y ? 1 : 0;
  });
  if (differing == 0) return 0;
  return static_cast<double>(differing) / static_cast<double>(columns > 0 ? columns : either);
}

template <class... Parts>
[[noreturn]] void refuse_malformed(const Parts&... parts) {
  refuse("points is a malformed sparse matrix: ", parts...);
}

}  // namespace

SparseRows::SparseRows(const Features& given, Metric metric, Team& team) : metric_(metric) {
  const auto read_any = [&]<class Given>(const Given& rows) {
    if constexpr (!std::is_same_v<Given, Bits>) {
      size_ = rows.rows;
      columns_ = rows.columns;
      headers_ = Buffer<Header>(size_ + 1);
      read(rows, team);
    }
  };
  std::visit(read_any, given);

  double entries = 0;
  for (std::size_t row = 0; row < size_; ++row) {
    const double length = filter_length(static_cast<Row>(row));
    if (length > 0) shortest_ = std::min(shortest_, length);
    entries += headers_[row].size;
  }
  has_categories_ = metric == Metric::hamming &&
                    3 * entries > static_cast<double>(size_) * static_cast<double>(columns_);
}

void SparseRows::allocate(std::size_t entries) {
  indices_ = Buffer<std::uint32_t>(entries);
  values_ = Buffer<double>(entries);
}

// Each of the caller's numbers is read once, so another thread that writes them does no harm.
template <class Index, class Real>
void SparseRows::read(const Sparse<Index, Real>& given, Team& team) {
  if (size_ == 0) return;
  if (given.starts == nullptr ||
      (given.entries > 0 && (given.indices == nullptr || given.values == nullptr))) {
    refuse_malformed("its starts, indices and values must not be null");
  }
  Index previous = 0;
  for (std::size_t row = 0; row <= size_; ++row) {
    const Index start = given.starts[row];
    if (start < previous || std::cmp_greater(start, row == 0 ? 0 : given.entries)) {
      refuse_malformed("its row pointers must rise from 0 to at most ", given.entries,
                       ", but pointer ", row, " is ", start);
    }
    headers_[row].start = static_cast<std::size_t>(previous = start);
  }
  allocate(headers_[size_].start);

  const auto read_range = [&](std::size_t first, std::size_t last) {
    std::vector<std::uint32_t> columns;
    std::vector<std::uint32_t> order;
    for (std::size_t row = first; row < last; ++row) {
      Header& header = headers_[row];
      const std::size_t stored = headers_[row + 1].start - header.start;
      if (stored > UINT32_MAX) refuse_malformed("row ", row, " has ", stored, " entries");
      if (stored > columns.size()) {
        columns.resize(stored);
        order.resize(stored);
      }
      bool is_sorted = true;
      for (std::size_t i = 0; i < stored; ++i) {
        const Index column = given.indices[header.start + i];
        if (column < 0 || std::cmp_greater_equal(column, columns_)) {
          refuse_malformed("row ", row, " has the column index ", column, ", but there are ",
                           columns_, " columns");
        }
        columns[i] = static_cast<std::uint32_t>(column);
        order[i] = static_cast<std::uint32_t>(i);
        is_sorted &= i == 0 || columns[i - 1] <= columns[i];
      }
      if (!is_sorted) stable_order({columns.data(), stored}, order.data());

      // Repeats are added up in their own type and order, as SciPy does for the dense form.
      std::size_t end = header.start;
      for (std::size_t i = 0; i < stored;) {
        const std::uint32_t column = columns[order[i]];
        Real value = given.values[header.start + order[i]];
        for (++i; i < stored && columns[order[i]] == column; ++i) {
          value += given.values[header.start + order[i]];
        }
        indices_[end] = column;
        values_[end] = value;
        end += value != 0 ? 1 : 0;
      }
      header.size = static_cast<std::uint32_t>(end - header.start);
      measure(header);
    }
  };
  try {
    team.for_ranges(size_, 1 + (4096 * size_ / (size_ + headers_[size_].start)), read_range);
  } catch (const std::invalid_argument&) {
    read_range(0, size_);  // Threads find faults in any order. This meets the first.
    throw;
  }
}

void SparseRows::read(const Points& given, Team& team) {
  for_dense_rows(given, team, [&](Row row, std::span<const double> values) {
    headers_[row].size = static_cast<std::uint32_t>(columns_ - std::ranges::count(values, 0.0));
  });
  std::size_t entries = 0;
  for (std::size_t row = 0; row < size_; ++row) {
    headers_[row].start = std::exchange(entries, entries + headers_[row].size);
  }
  allocate(entries);
  for_dense_rows(given, team, [&](Row row, std::span<const double> values) {
    Header& header = headers_[row];
    std::uint32_t kept = 0;
    for (std::uint32_t column = 0; column < columns_ && kept < header.size; ++column) {
      indices_[header.start + kept] = column;
      values_[header.start + kept] = values[column];
      kept += values[column] != 0 ? 1 : 0;
    }
    header.size = kept;
    measure(header);
  });
}

void SparseRows::measure(Header& header) {
  const std::span values(values_.data() + header.start, header.size);
  header.exponent = 0;
  const auto flaw = std::ranges::find_if_not(values, [](double x) { return std::isfinite(x); });
  if (flaw != values.end()) {
    header.length = *flaw;
    return;
  }
  if (metric_ == Metric::jaccard) std::ranges::fill(values, 1.0);
  const auto squares = [&] {
    double total = 0;
    for (const double x : values) total = add_axis<Norm::l2>(total, filter_value(x, header));
    return total;
  };
  double total = squares();
  if (metric_ == Metric::cosine && !values.empty() && scale_for_squares(total) != 1) {
    header.exponent = std::ilogb(scale_for_squares(total));
    total = squares();
  }
  header.length = std::sqrt(total);
}

Points SparseRows::non_finite_values() const {
  return {&headers_[0].length, size_, 1, sizeof(Header)};
}

std::uint64_t SparseRows::hash(Row row) const {
  const auto [columns, values] = entries(row);
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    hash = hash_with(hash + columns[i], values[i]);
  }
  return hash;
}

std::partial_ordering SparseRows::compare(Row a, Row b) const {
  const Entries ours = entries(a);
  const Entries theirs = entries(b);
  for (std::size_t i = 0;; ++i) {
    const std::size_t our_column = i < ours.columns.size() ? ours.columns[i] : columns_;
    const std::size_t their_column = i < theirs.columns.size() ? theirs.columns[i] : columns_;
    if (our_column < their_column) return ours.values[i] <=> 0.0;
    if (their_column < our_column) return 0.0 <=> theirs.values[i];
    if (our_column == columns_) return std::partial_ordering::equivalent;
    if (ours.values[i] != theirs.values[i]) return ours.values[i] <=> theirs.values[i];
  }
}

double SparseRows::distance(const MetricRows& queries, Row query, Row target) const {
  const auto& from = static_cast<const SparseRows&>(queries);
  const Entries a = from.entries(query);
  const Entries b = entries(target);
  switch (metric_) {
    case Metric::euclidean:
      return euclidean_distance(a, b);
    case Metric::manhattan:
      return reduced_distance<Norm::l1>(a, b, std::minus());
    case Metric::jaccard:
      return differing_share(a, b, 0);
    case Metric::hamming:
      return differing_share(a, b, columns_);
    default:
      break;
  }
  if (a.columns.empty() || b.columns.empty()) return 1;
  const Header ours = from.headers_[query];
  const Header theirs = headers_[target];
  const double our_scale = ours.exponent == 0 ? 1 : std::ldexp(1.0, ours.exponent);
  const double their_scale = theirs.exponent == 0 ? 1 : std::ldexp(1.0, theirs.exponent);
  const double reduced = reduced_distance<Norm::l2>(a, b, [&](double x, double y) {
    return (x * our_scale / ours.length) - (y * their_scale / theirs.length);
  });
  return std::min(reduced / 2, 2.0);
}

// The margins are far above the rounding of the deciding formulas and of the lengths, and above
// what `in_range` adds.
OverlapBound SparseRows::bound(double radius) const {
  constexpr double margin = 0x1p-18;
  const auto within = [](double squared) {
    return OverlapBound{1 - margin, (squared * (1 + margin)) + 0x1p-400};
  };
  switch (metric_) {
    case Metric::cosine:
      return within(2 * radius);
    case Metric::euclidean:
      return within(radius * radius);
    case Metric::manhattan:
      return within(radius);
    case Metric::hamming:  // A column with two different codes counts twice in the filter.
      return within(radius * static_cast<double>(columns_) * (has_categories_ ? 2 : 1));
    default:
      // With s shared columns among sizes that add up to t, the distance is (t - 2s) / (t - s).
      if (radius >= 1) return within(HUGE_VAL);
      return {(1 - margin) * 2 * (1 - radius) / (2 - radius), 0};
  }
}

std::unique_ptr<CandidateIndex> SparseRows::index(std::span<const Row> rows, double radius,
                                                  Team& team) const {
  return make_inverted_index(*this, rows, radius, team);
}

}  // namespace dbscan::detail
