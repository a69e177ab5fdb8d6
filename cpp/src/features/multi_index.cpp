#include "features/multi_index.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/buffer.hpp"
#include "base/hash.hpp"
#include "base/mask.hpp"
#include "features/sample_pairs.hpp"
#include "simd/feature_kernels.hpp"

namespace dbscan::detail {
namespace {

// Rough costs, as numbers of pairs that a scan compares in the same time.
constexpr double cost_of_row_in_table = 200;
constexpr double cost_of_near_pair = 100;

constexpr std::size_t most_chunks_in_key = 4;

double binomial(std::size_t n, std::size_t k) {
  double ways = k <= n ? 1 : 0;
  for (std::size_t i = 0; i < std::min(k, n); ++i)
    ways = ways * static_cast<double>(n - i) / static_cast<double>(i + 1);
  return ways;
}

/// The 64 bits, from the one that tells most pairs apart to the one that tells fewest.
std::array<unsigned, 64> bits_by_variety(std::span<const std::uint64_t> differences) {
  std::array<std::size_t, 64> told_apart{};
  for (const std::uint64_t difference :
       differences.first(std::min<std::size_t>(differences.size(), 1024))) {
    for_slots(difference, [&](unsigned place) { ++told_apart[place]; });
  }
  std::array<unsigned, 64> bits;
  std::iota(bits.begin(), bits.end(), 0U);
  std::ranges::stable_sort(bits, std::greater(), [&](unsigned place) { return told_apart[place]; });
  return bits;
}

/// Adds every union of `key` with `k` more of `chunks` to `keys`.
void list_keys(std::span<const std::uint64_t> chunks, std::size_t k, std::uint64_t key,
               std::vector<std::uint64_t>& keys) {
  if (k == 0) return keys.push_back(key);
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    list_keys(chunks.subspan(i + 1), k - 1, key | chunks[i], keys);
  }
}

/// Words and their rows, sorted into buckets by some of their bits.
class Buckets {
 public:
  Buckets(std::size_t size, const Team& team)
      : words(size + BitScan::padding),
        rows(size),
        count_(std::bit_ceil((size / 64) + 2)),
        shift_(64 - std::countr_zero(count_)),
        piece_(1 + (size / std::min<std::size_t>(team.size(), 32))),
        places_(count_ * (1 + (size / piece_))),
        starts_(count_) {}

  /// A counting sort, in which each piece of the input has counters of its own.
  void fill(std::span<const std::uint64_t> given, std::span<const Row> given_rows,
            std::uint64_t key, Team& team) {
    key_ = key;
    std::ranges::fill(places_, 0);
    team.for_ranges(given.size(), piece_, [&](std::size_t first, std::size_t last) {
      Position* counts = &places_[first / piece_ * count_];
      for (std::size_t i = first; i < last; ++i) ++counts[bucket_of(given[i])];
    });
    Position total = 0;
    for (std::size_t bucket = 0; bucket < count_; ++bucket) {
      starts_[bucket] = total;
      for (std::size_t i = bucket; i < places_.size(); i += count_)
        total += std::exchange(places_[i], total);
    }
    team.for_ranges(given.size(), piece_, [&](std::size_t first, std::size_t last) {
      Position* places = &places_[first / piece_ * count_];
      for (std::size_t i = first; i < last; ++i) {
        const Position place = places[bucket_of(given[i])]++;
        words[place] = given[i];
        rows[place] = given_rows[i];
      }
    });
  }

  [[nodiscard]] std::size_t start_of_bucket(std::uint64_t word) const {
    return starts_[bucket_of(word)];
  }

  Buffer<std::uint64_t> words;
  Buffer<Row> rows;

 private:
  [[nodiscard]] std::size_t bucket_of(std::uint64_t word) const {
    return hash_with(0, word & key_) >> shift_;
  }

  std::size_t count_;
  int shift_;
  std::size_t piece_;
  std::uint64_t key_ = 0;
  std::vector<Position> places_;
  std::vector<Position> starts_;
};

}  // namespace

MultiIndex::MultiIndex(std::span<const std::uint64_t> words, std::size_t limit)
    : words_(words), limit_(limit) {
  const double pairs_per_row = static_cast<double>(words.size()) / 2;
  double lowest_cost = pairs_per_row;
  if (lowest_cost <= cost_of_row_in_table * static_cast<double>(limit + 1)) return;

  std::vector<std::uint64_t> differences;
  for (const auto& [a, b] :
       sample_pairs(words.size(), std::min<std::size_t>(words.size() / 4, 32768))) {
    differences.push_back(words[a] ^ words[b]);
  }
  const std::array<unsigned, 64> bits = bits_by_variety(differences);
  for (std::size_t k = 1; k <= most_chunks_in_key && limit + k <= bits.size(); ++k) {
    double cost = cost_of_row_in_table * binomial(limit + k, k);
    if (cost >= lowest_cost) break;
    std::vector<std::uint64_t> chunks(limit + k);
    for (std::size_t i = 0; i < bits.size(); ++i) chunks[i % chunks.size()] |= bit(bits[i]);
    for (const std::uint64_t difference : differences) {
      const auto agreeing =
          std::ranges::count_if(chunks, [&](auto chunk) { return (difference & chunk) == 0; });
      const double meetings = binomial(static_cast<std::size_t>(agreeing), k);
      cost += meetings * (count(difference) <= limit ? cost_of_near_pair : 1) * pairs_per_row /
              static_cast<double>(differences.size());
    }
    if (cost >= lowest_cost) continue;
    lowest_cost = cost;
    chunks_ = std::move(chunks);
  }
}

std::uint64_t MultiIndex::first_key(std::uint64_t difference) const {
  std::uint64_t key = 0;
  for (std::size_t i = 0, wanted = chunks_.size() - limit_; wanted > 0; ++i) {
    const bool agrees = (difference & chunks_[i]) == 0;
    key |= agrees ? chunks_[i] : 0;
    wanted -= agrees ? 1 : 0;
  }
  return key;
}

void MultiIndex::for_pairs(std::span<const Row> rows, double radius, Team& team,
                           const VisitCandidates& visit) const {
  constexpr std::size_t tile = 1024;
  const FeatureKernels& kernels = best_feature_kernels();
  std::vector<std::uint64_t> keys;
  list_keys(chunks_, chunks_.size() - limit_, 0, keys);
  Buckets buckets(rows.size(), team);
  for (std::size_t table = 0; table < keys.size(); ++table) {
    buckets.fill(words_, rows, keys[table], team);
    team.progress().follow_next_loop(1 / static_cast<double>(keys.size() - table));
    team.for_each(rows.size(), 1024, [&](std::size_t i) {
      const std::uint64_t word = buckets.words[i];
      std::array<Position, tile + 1> found;
      for (std::size_t first = buckets.start_of_bucket(word); first < i; first += tile) {
        const BitScan scan{&word, buckets.words.data(),      0,     1,
                           first, std::min(first + tile, i), limit_};
        std::size_t kept = 0;
        for (const Position place :
             std::span(found.data(), kernels.near_bits(scan, found.data()))) {
          if (first_key(word ^ buckets.words[place]) == keys[table])
            found[kept++] = buckets.rows[place];
        }
        if (kept == 0) continue;
        Query query{buckets.rows[i], radius};
        visit(query, {found.data(), kept});
      }
    });
  }
}

}  // namespace dbscan::detail
