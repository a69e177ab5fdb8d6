#pragma once

#include <span>
#include <vector>

#include "features/vocabulary.hpp"

namespace dbscan::detail {

/// A bound on the float32 rounding in a cosine of rows that share at most `terms` features.
inline double cosine_error(std::size_t terms) { return static_cast<double>(terms + 32) * 0x1p-22; }

/// For each feature, the indexed rows that have it, by their position among those rows.
///
/// A row is listed only under its rarer features. The commonest ones, which would have the longest
/// lists, are left out as long as they are too light to bring any pair within the radius.
struct Postings {
  Postings(const SparseRows& given, std::span<const Row> indexed, double radius, Team& team);

  /// The postings of a feature are at the places from `first` to `first + size`.
  struct List {
    std::size_t first;
    std::uint32_t size;
  };

  const SparseRows& table;
  std::span<const Row> rows;
  Vocabulary vocabulary;
  std::size_t mean_terms = 0;
  std::size_t most_terms = 0;

  std::vector<List> lists;  // By feature.

  // By place. `PostingScan` describes them.
  Buffer<Position> targets;
  Buffer<float> values;
  Buffer<float> rests;
  Buffer<std::uint32_t> low_signatures;
  Buffer<std::uint32_t> high_signatures;

  /// By position, the length of the terms that were left out. It is at most `most_unlisted`.
  Buffer<float> unlisted;
  float most_unlisted = 0;

  /// The positions, from the shortest filter vector to the longest.
  std::vector<Position> by_length;

 private:
  struct Posting {
    std::uint32_t feature;
    Position target;
    float value;
    float rest;
    std::uint64_t signature;
  };

  void post_row(Position position, const OverlapBound& bound, Vocabulary::Workspace& workspace,
                std::vector<Posting>& out);
  template <class Take>
  void for_postings(const OverlapBound& bound, Team& team, const Take& take);
};

}  // namespace dbscan::detail
