#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "features/sparse_rows.hpp"

namespace dbscan::detail {

/// One entry of a filter vector of unit length.
struct Term {
  std::uint32_t feature;
  float value;
  float later_squares;  // The sum of the squares of the terms after this one.

  [[nodiscard]] float squares_from_here() const { return later_squares + (value * value); }

  /// The feature's two bits in a signature, which is a Bloom filter of a row's features. The 32
  /// commonest features all differ in the first bit.
  [[nodiscard]] std::uint64_t bits() const {
    return (1ULL << (feature % 32)) | (1ULL << (32 + ((feature * 0x9E3779B9U) >> 27U)));
  }
};

/// Numbers the features of some rows, from the rarest to the commonest.
class Vocabulary {
 public:
  /// Working space for `terms`.
  struct Workspace {
    std::vector<std::uint32_t> features;
    std::vector<std::uint32_t> order;
    std::vector<float> values;
    std::vector<Term> terms;
  };

  Vocabulary(const SparseRows& table, std::span<const Row> rows);

  /// Hands over how many of the rows have each feature.
  std::vector<std::uint32_t> take_frequencies() { return std::move(frequencies_); }

  /// Each feature before this one is in a single row.
  [[nodiscard]] std::uint32_t first_shared() const { return first_shared_; }

  /// The terms of a row of any table, rarest first. Unknown features are left out.
  std::span<const Term> terms(const SparseRows& table, Row row, Workspace& workspace) const;

 private:
  [[nodiscard]] std::uint32_t key_of(std::uint32_t column, double value) const;
  /// The slot that has a key, or else the free one that it would take.
  [[nodiscard]] std::size_t find(std::uint32_t key) const;
  void count(const SparseRows& table, std::span<const Row> rows);
  void grow();

  bool has_categories_;
  /// A free slot holds 0. Any other holds a frequency while the rows are counted, and its feature's
  /// number plus 1 after that. Each column has a slot of its own, unless the columns far outnumber
  /// the entries or there are categories. Then this and `keys_` make a hash table with open
  /// addressing.
  std::vector<std::uint32_t> numbers_;
  std::vector<std::uint32_t> keys_;
  int shift_ = 32;
  std::vector<std::uint32_t> frequencies_;
  std::uint32_t first_shared_ = 0;
};

}  // namespace dbscan::detail
