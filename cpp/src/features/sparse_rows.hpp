#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <dbscan/features.hpp>
#include <span>

#include "base/buffer.hpp"
#include "base/prefetch.hpp"
#include "graph/metric_rows.hpp"

namespace dbscan::detail {

/// What a radius asks of two rows. With filter vectors (see `SparseRows`) of lengths a and b, a
/// pair within the radius has `factor * (a^2 + b^2) - 2 * a * b * cosine <= limit`.
struct OverlapBound {
  [[nodiscard]] bool admits(double a, double b, double cosine) const {
    return (factor * ((a * a) + (b * b))) - limit <= 2 * a * b * cosine;
  }

  /// The least cosine that admits a vector of length `a` with any of length `shortest` or more. As
  /// a function of b that is `u / b + v * b`, which is lowest at `b = sqrt(u / v)`.
  [[nodiscard]] double least_cosine(double a, double shortest) const {
    const double b = std::sqrt(std::max(shortest * shortest, (a * a) - (limit / factor)));
    return ((factor * ((a * a) + (b * b))) - limit) / (2 * a * b);
  }

  double factor;
  double limit;
};

/// Sparse rows with their columns in order, and no zeros.
///
/// Each row has a *filter vector* with the same non-zero columns, such that the squared Euclidean
/// distance between two of those bounds the metric from below. So one index serves every metric.
class SparseRows final : public MetricRows {
 public:
  struct Entries {
    std::span<const std::uint32_t> columns;
    const double* values;
  };

  /// `given` must not be `Bits`. It is checked as it is copied.
  SparseRows(const Features& given, Metric metric, Team& team);

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] std::size_t columns() const override { return columns_; }
  [[nodiscard]] Points non_finite_values() const override;
  [[nodiscard]] std::uint64_t hash(Row row) const override;
  [[nodiscard]] std::partial_ordering compare(Row a, Row b) const override;
  [[nodiscard]] bool coincides_with_repeats(Row row) const override {
    return metric_ != Metric::cosine || headers_[row].size > 0;
  }
  [[nodiscard]] double distance(const MetricRows& queries, Row query, Row target) const override;
  [[nodiscard]] std::unique_ptr<CandidateIndex> index(std::span<const Row> rows, double radius,
                                                      Team& team) const override;

  [[nodiscard]] Entries entries(Row row) const {
    const Header& header = headers_[row];
    return {{indices_.data() + header.start, header.size}, values_.data() + header.start};
  }

  /// The length of a row's filter vector. Under the cosine, a zero row counts as a unit vector that
  /// shares no column with any other.
  [[nodiscard]] double filter_length(Row row) const {
    return metric_ == Metric::cosine ? 1 : headers_[row].length;
  }

  /// The least of those lengths that is not zero.
  [[nodiscard]] double shortest_filter_length() const { return shortest_; }

  /// What one of a row's values becomes in its filter vector, once that has unit length.
  [[nodiscard]] double unit_value(Row row, double value) const {
    return filter_value(value, headers_[row]) / headers_[row].length;
  }

  /// The product of a row's unit filter vector with the vector whose values are `other(column)`.
  template <class Other>
  [[nodiscard]] double product(Row row, const Other& other) const {
    const auto [columns, values] = entries(row);
    const Header header = headers_[row];
    double total = 0;
    if (metric_ == Metric::cosine && header.exponent == 0) {
      for (std::size_t i = 0; i < columns.size(); ++i) total += values[i] * other(columns[i]);
    } else {
      for (std::size_t i = 0; i < columns.size(); ++i)
        total += filter_value(values[i], header) * other(columns[i]);
    }
    return total / header.length;
  }

  // Rows that pass a filter lie anywhere in memory, and a row's header says where its entries are.
  void prefetch_header(Row row) const { prefetch(&headers_[row]); }
  void prefetch_entries(Row row) const {
    prefetch(indices_.data() + headers_[row].start);
    prefetch(values_.data() + headers_[row].start);
    prefetch(values_.data() + headers_[row].start + headers_[row].size);
  }

  /// Whether the filter vectors have a column for each pair of a column and a value. Rows of
  /// category codes need that, since they share most of their columns.
  [[nodiscard]] bool has_categories() const { return has_categories_; }

  [[nodiscard]] OverlapBound bound(double radius) const;

 private:
  struct Header {
    std::size_t start;
    /// The length of the filter vector, or the row's first NaN or infinity if it has one.
    double length;
    std::uint32_t size;
    /// The cosine multiplies the row by this power of two to keep it in range.
    std::int32_t exponent;
  };

  template <class Index, class Real>
  void read(const Sparse<Index, Real>& given, Team& team);
  void read(const Points& given, Team& team);
  void allocate(std::size_t entries);
  /// Completes the header of a row whose entries are in place.
  void measure(Header& header);

  [[nodiscard]] double filter_value(double value, const Header& header) const {
    switch (metric_) {
      case Metric::cosine:
        return header.exponent == 0 ? value : std::ldexp(value, header.exponent);
      case Metric::euclidean:
        return in_range(value);
      case Metric::manhattan:  // The square of `sqrt|x| - sqrt|y|` is at most `|x - y|`.
        return in_range(std::sqrt(std::abs(value)));
      default:
        return 1;
    }
  }

  /// Clamps a magnitude so that its square neither overflows nor underflows. That makes no
  /// difference between two values grow by more than 2^-299.
  static double in_range(double value) {
    return std::copysign(std::clamp(std::abs(value), 0x1p-300, 0x1p200), value);
  }

  Metric metric_;
  std::size_t size_ = 0;
  std::size_t columns_ = 0;
  Buffer<Header> headers_;
  Buffer<std::uint32_t> indices_;
  Buffer<double> values_;
  double shortest_ = HUGE_VAL;
  bool has_categories_ = false;
};

}  // namespace dbscan::detail
