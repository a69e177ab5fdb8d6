#pragma once

#include <cstdint>
#include <dbscan/features.hpp>
#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "graph/metric_rows.hpp"
#include "simd/feature_kernels.hpp"

namespace dbscan::detail {

/// Rows of bits in 64-bit words, under the Jaccard or the Hamming metric. The first column is the
/// highest bit of the first word.
class BitRows final : public MetricRows {
 public:
  BitRows(const Bits& given, Metric metric, Team& team);

  /// Under Jaccard, any value but 0 is a set bit. Under Hamming, a value that is neither 0 nor 1
  /// differs from both, and rows with such values can only be queries.
  BitRows(const Points& given, Metric metric, Team& team);

  /// Whether every finite value is 0 or 1.
  static bool is_binary(const Points& points, Team& team);

  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] std::size_t columns() const override { return columns_; }
  [[nodiscard]] Points non_finite_values() const override;
  [[nodiscard]] std::uint64_t hash(Row row) const override;
  [[nodiscard]] std::partial_ordering compare(Row a, Row b) const override;
  [[nodiscard]] double distance(const MetricRows& queries, Row query, Row target) const override;
  [[nodiscard]] std::unique_ptr<CandidateIndex> index(std::span<const Row> rows, double radius,
                                                      Team& team) const override;

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::span<const std::uint64_t> words(Row row) const {
    return {&words_[row * width_], width_};
  }
  [[nodiscard]] std::uint32_t set_bits(Row row) const { return set_bits_[row]; }

  /// The most bits in which two rows within `radius` differ, if they have at most `set_bits` bits
  /// set between them.
  [[nodiscard]] std::size_t most_differing(double radius, std::size_t set_bits) const;

 private:
  BitRows(std::size_t rows, std::size_t columns, std::size_t bits, Metric metric);
  void count_set_bits(Team& team);

  const FeatureKernels& kernels_ = best_feature_kernels();
  Metric metric_;
  std::size_t size_;
  std::size_t columns_;
  std::size_t width_;
  Buffer<std::uint64_t> words_;
  Buffer<std::uint32_t> set_bits_;
  // These two are empty for most input.
  std::vector<std::uint64_t> other_values_;  // Like the words, it marks what is neither 0 nor 1.
  std::vector<float> non_finite_;
};

}  // namespace dbscan::detail
