#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/metric_rows.hpp"

namespace dbscan::detail {

/// Finds the pairs of 64-bit words that differ in at most `limit` bits, by multi-index hashing.
///
/// The bits are dealt into `limit + k` chunks, so such a pair agrees in at least k whole chunks.
/// Each choice of k chunks is the key of one table, and only words that share a bucket are
/// compared. One table is in memory at a time.
class MultiIndex {
 public:
  /// Chooses k from a sample of the words, which must outlive it.
  MultiIndex(std::span<const std::uint64_t> words, std::size_t limit);

  /// Whether the tables should be quicker than comparing all pairs.
  [[nodiscard]] bool beats_scanning() const { return !chunks_.empty(); }

  /// As `CandidateIndex::for_pairs`, where `rows` has the row of each word.
  void for_pairs(std::span<const Row> rows, double radius, Team& team,
                 const VisitCandidates& visit) const;

 private:
  /// The bits of the first k chunks in which a pair agrees. That table alone reports the pair.
  [[nodiscard]] std::uint64_t first_key(std::uint64_t difference) const;

  std::span<const std::uint64_t> words_;
  std::size_t limit_;
  std::vector<std::uint64_t> chunks_;  // Each is a mask of the bits that it was dealt.
};

}  // namespace dbscan::detail
