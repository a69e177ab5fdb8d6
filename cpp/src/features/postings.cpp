#include "features/postings.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "simd/feature_kernels.hpp"

namespace dbscan::detail {
namespace {

/// The terms that are left out have at most this share of the least cosine as their length. Any
/// share below 1 finds all pairs. A lower one lets sums over the lists rule more of them out.
constexpr double unlisted_share = 0.75;

/// Up to this many entries, room for all of them costs less than counting the postings first.
constexpr std::size_t few_entries = 400'000;

}  // namespace

Postings::Postings(const SparseRows& given, std::span<const Row> indexed, double radius, Team& team)
    : table(given),
      rows(indexed),
      vocabulary(given, indexed),
      unlisted(rows.size()),
      by_length(rows.size()) {
  std::size_t entries = 0;
  for (const Row row : rows) {
    entries += table.entries(row).columns.size();
    most_terms = std::max(most_terms, table.entries(row).columns.size());
  }
  mean_terms = 1 + (entries / rows.size());

  const OverlapBound bound = table.bound(radius);
  std::vector<std::uint32_t> sizes = vocabulary.take_frequencies();
  if (entries > few_entries && bound.limit < HUGE_VAL) {
    std::ranges::fill(sizes, 0);
    for_postings(bound, team, [&](const Posting& posting) { ++sizes[posting.feature]; });
  }
  std::size_t places = 0;
  lists.reserve(sizes.size());
  for (const std::uint32_t size : sizes) lists.push_back({std::exchange(places, places + size), 0});
  sizes = std::vector<std::uint32_t>();
  places += PostingScan::padding;
  targets = Buffer<Position>(places);
  values = Buffer<float>(places);
  rests = Buffer<float>(places);
  low_signatures = Buffer<std::uint32_t>(places);
  high_signatures = Buffer<std::uint32_t>(places);
  for_postings(bound, team, [&](const Posting& posting) {
    List& list = lists[posting.feature];
    const std::size_t place = list.first + list.size++;
    targets[place] = posting.target;
    values[place] = posting.value;
    rests[place] = posting.rest;
    low_signatures[place] = static_cast<std::uint32_t>(posting.signature);
    high_signatures[place] = static_cast<std::uint32_t>(posting.signature >> 32U);
  });
  most_unlisted = *std::max_element(unlisted.data(), unlisted.data() + rows.size());

  std::iota(by_length.begin(), by_length.end(), 0U);
  const auto length = [&](Position position) { return table.filter_length(rows[position]); };
  if (!std::ranges::is_sorted(by_length, {}, length)) std::ranges::sort(by_length, {}, length);
}

// A pair that shares only terms that are left out has a cosine of at most their length.
void Postings::post_row(Position position, const OverlapBound& bound,
                        Vocabulary::Workspace& workspace, std::vector<Posting>& out) {
  const auto terms = vocabulary.terms(table, rows[position], workspace);
  unlisted[position] = 0;
  if (terms.empty()) return;
  const double least =
      bound.least_cosine(table.filter_length(rows[position]), table.shortest_filter_length());
  const double longest = unlisted_share * std::max(0.0, least - cosine_error(terms.size()));
  std::uint64_t signature = 0;
  std::size_t listed = terms.size();
  while (listed > 0 && terms[listed - 1].squares_from_here() < longest * longest) {
    signature |= terms[--listed].bits();
  }
  if (listed < terms.size()) unlisted[position] = std::sqrt(terms[listed].squares_from_here());
  while (listed > 0) {
    const Term& term = terms[--listed];
    out.push_back({term.feature, position, term.value, std::sqrt(term.later_squares), signature});
    signature |= term.bits();
  }
}

/// The team makes the postings of a batch of rows, and the caller takes them in the rows' order.
template <class Take>
void Postings::for_postings(const OverlapBound& bound, Team& team, const Take& take) {
  const std::size_t grain = 1 + (1024 / mean_terms);
  std::vector<std::vector<Posting>> pieces(16 * team.size());
  for (std::size_t start = 0; start < rows.size(); start += grain * pieces.size()) {
    const std::size_t batch = std::min(grain * pieces.size(), rows.size() - start);
    team.for_ranges(batch, grain, [&](std::size_t first, std::size_t last) {
      Vocabulary::Workspace workspace;
      std::vector<Posting> piece = std::move(pieces[first / grain]);
      for (std::size_t i = first; i < last; ++i) {
        post_row(static_cast<Position>(start + i), bound, workspace, piece);
      }
      pieces[first / grain] = std::move(piece);
    });
    for (std::vector<Posting>& piece : pieces) {
      std::ranges::for_each(piece, take);
      piece.clear();
    }
  }
}

}  // namespace dbscan::detail
