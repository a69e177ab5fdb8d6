#include "features/bit_index.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "base/mask.hpp"
#include "base/quantile.hpp"
#include "features/multi_index.hpp"
#include "features/sample_pairs.hpp"
#include "table/usable_rows.hpp"

namespace dbscan::detail {
namespace {

/// Folds a row into fewer words by exclusive or. Two folded rows differ in no more bits than the
/// rows do, since each bit in which they differ needs a differing bit of its own.
void fold(std::span<const std::uint64_t> words, std::span<std::uint64_t> folded) {
  std::ranges::copy(words.first(folded.size()), folded.begin());
  for (std::size_t first = folded.size(); first < words.size(); first += folded.size()) {
    for (std::size_t i = 0; i < std::min(folded.size(), words.size() - first); ++i) {
      folded[i] ^= words[first + i];
    }
  }
}

/// The number of words to fold the rows into. Fewer scan faster, but pass more pairs.
std::size_t best_folded_width(const BitRows& table, std::span<const Row> rows, double radius) {
  constexpr double words_per_measured_pair = 600;
  constexpr double share_of_nearest_pairs = 0.01;
  if (table.width() == 1 || rows.size() < 256) return table.width();
  const auto pairs = sample_pairs(rows.size(), std::min<std::size_t>(rows.size() / 2, 8192));
  if (radius == HUGE_VAL) {
    std::vector<double> distances;
    distances.reserve(pairs.size());
    for (const auto& [a, b] : pairs) distances.push_back(table.distance(table, rows[a], rows[b]));
    radius = quantile(distances, share_of_nearest_pairs);
  }

  std::pair best{HUGE_VAL, table.width()};
  std::vector<std::uint64_t> difference(table.width());
  for (std::size_t next = 1, width = 0;
       width < table.width() && static_cast<double>(next) < best.first; next += 1 + (next / 4)) {
    width = std::min(next, table.width());
    std::vector<std::uint64_t> folded(width);
    double passed = 0;
    for (const auto& [a, b] : pairs) {
      std::ranges::transform(table.words(rows[a]), table.words(rows[b]), difference.begin(),
                             std::bit_xor());
      fold(difference, folded);
      std::size_t differing = 0;
      for (const std::uint64_t word : folded) differing += count(word);
      const std::size_t set_bits = std::size_t{table.set_bits(rows[a])} + table.set_bits(rows[b]);
      passed += differing <= table.most_differing(radius, set_bits) ? 1 : 0;
    }
    const double measuring = words_per_measured_pair * passed / static_cast<double>(pairs.size());
    best = std::min(best, {static_cast<double>(width) + measuring, width});
  }
  return best.second;
}

/// Folded rows in the order of their numbers of set bits. Two rows differ in at least the
/// difference of those numbers, so a query scans only some of them.
class BitIndex final : public CandidateIndex {
 public:
  BitIndex(const BitRows& table, std::span<const Row> rows, double radius, Team& team)
      : table_(table),
        radius_(radius),
        width_(best_folded_width(table, rows, radius)),
        tile_(std::clamp<std::size_t>(std::bit_floor(4096 / width_), 64, longest_tile)),
        // An odd number of cache lines keeps the planes from evicting each other.
        stride_((((rows.size() + BitScan::padding + 7) / 8) | 1U) * 8),
        rows_(rows.size()),
        planes_(stride_ * width_) {
    sort_by_set_bits(rows);
    team.for_ranges(rows.size(), rows_per_piece(table.width()),
                    [&](std::size_t first, std::size_t last) {
                      std::vector<std::uint64_t> folded(width_);
                      for (std::size_t i = first; i < last; ++i) {
                        fold(table.words(rows_[i]), folded);
                        for (std::size_t word = 0; word < width_; ++word)
                          planes_[(word * stride_) + i] = folded[word];
                      }
                    });
  }

  // All queries scan one tile while it is in the cache. But each starts in the tile of rows with
  // about as many set bits as its own, in small steps, so that a wide radius can shrink early.
  void search(const MetricRows& rows, std::span<Query> queries,
              const VisitCandidates& visit) const override {
    const auto& from = static_cast<const BitRows&>(rows);
    const std::vector<std::uint64_t> folded = fold_queries(from, queries);
    const auto scan_for = [&](std::size_t i, std::size_t first, std::size_t last) {
      scan(queries[i], &folded[i * width_], from.set_bits(queries[i].row), first,
           std::min(last, rows_.size()), visit);
    };
    std::array<std::size_t, queries_per_search> homes;  // Where each query's first tile starts.
    for (std::size_t i = 0; i < queries.size(); ++i) {
      const auto alike = std::ranges::lower_bound(rows_, from.set_bits(queries[i].row), {},
                                                  [&](Row row) { return table_.set_bits(row); });
      homes[i] = static_cast<std::size_t>(alike - rows_.begin()) / tile_ * tile_;
      for (std::size_t done = 0, next = 32; done < tile_; done = std::exchange(next, 2 * next)) {
        scan_for(i, homes[i] + done, homes[i] + next);
      }
    }
    for (std::size_t first = 0; first < rows_.size(); first += tile_) {
      for (std::size_t i = 0; i < queries.size(); ++i) {
        if (first != homes[i]) scan_for(i, first, first + tile_);
      }
    }
  }

  void for_pairs(Team& team, const VisitCandidates& visit) const override {
    if (width_ == 1) {
      const std::size_t limit =
          table_.most_differing(radius_, 2 * std::size_t{table_.set_bits(rows_.back())});
      const MultiIndex tables({planes_.data(), rows_.size()}, limit);
      if (tables.beats_scanning()) return tables.for_pairs(rows_, radius_, team, visit);
    }
    team.progress().follow_next_loop();
    team.for_ranges(rows_.size(), queries_per_search, [&](std::size_t first, std::size_t last) {
      std::array<Query, queries_per_search> queries;
      for (std::size_t i = first; i < last; ++i) queries[i - first] = {rows_[i], radius_};
      const auto folded = fold_queries(table_, std::span(queries).first(last - first));
      for (std::size_t start = 0; start < last; start += tile_) {
        for (std::size_t i = 0; i < last - first; ++i) {
          scan(queries[i], &folded[i * width_], table_.set_bits(queries[i].row), start,
               std::min(start + tile_, first + i), visit);
        }
      }
    });
  }

 private:
  static constexpr std::size_t longest_tile = 2048;

  void sort_by_set_bits(std::span<const Row> rows) {
    std::uint32_t most = 0;
    for (const Row row : rows) most = std::max(most, table_.set_bits(row));
    std::vector<Position> starts(std::size_t{most} + 2);
    for (const Row row : rows) ++starts[table_.set_bits(row) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Row row : rows) rows_[starts[table_.set_bits(row)]++] = row;
  }

  [[nodiscard]] std::vector<std::uint64_t> fold_queries(const BitRows& from,
                                                        std::span<const Query> queries) const {
    std::vector<std::uint64_t> folded(queries.size() * width_);
    for (std::size_t i = 0; i < queries.size(); ++i) {
      fold(from.words(queries[i].row), std::span(folded).subspan(i * width_, width_));
    }
    return folded;
  }

  /// Scans the positions [first, last), which lie in one tile. `own` is the query's set bits.
  void scan(Query& query, const std::uint64_t* folded, std::size_t own, std::size_t first,
            std::size_t last, const VisitCandidates& visit) const {
    if (query.radius < 0 || first >= last) return;
    const std::size_t most = table_.set_bits(rows_[last - 1]);
    const std::size_t limit = table_.most_differing(query.radius, own + most);
    if (most + limit < own || own + limit < table_.set_bits(rows_[first])) return;
    std::array<Position, longest_tile + 1> found;
    const BitScan tile{folded, planes_.data(), stride_, width_, first, last, limit};
    const std::span near(found.data(), kernels_.near_bits(tile, found.data()));
    if (near.empty()) return;
    for (Position& position : near) position = rows_[position];
    visit(query, near);
  }

  const FeatureKernels& kernels_ = best_feature_kernels();
  const BitRows& table_;
  double radius_;
  std::size_t width_;  // The number of words in a folded row.
  std::size_t tile_;
  std::size_t stride_;
  std::vector<Row> rows_;
  Buffer<std::uint64_t> planes_;  // The folded rows, laid out as `BitScan` describes.
};

}  // namespace

std::unique_ptr<CandidateIndex> make_bit_index(const BitRows& table, std::span<const Row> rows,
                                               double radius, Team& team) {
  return std::make_unique<BitIndex>(table, rows, radius, team);
}

}  // namespace dbscan::detail
