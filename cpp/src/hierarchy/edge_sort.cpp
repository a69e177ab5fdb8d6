// A radix sort that starts with the most significant digit. Each digit is taken from the range of
// the keys that are left to sort, so it suits any distribution of weights.

#include "hierarchy/edge_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "hierarchy/edge_rank.hpp"

namespace dbscan::detail {
namespace {

using Key = std::uint64_t;

constexpr unsigned digit_bits = 10;
constexpr std::size_t buckets = std::size_t{1} << digit_bits;
using Counts = std::array<std::uint32_t, buckets>;

constexpr auto by_weight = [](const Edge& edge) { return std::bit_cast<Key>(edge.weight); };
constexpr auto by_rows = [](const Edge& edge) { return (Key{edge.a} << 32U) | edge.b; };

struct KeyRange {
  void include(const KeyRange& other) {
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }

  Key lowest = UINT64_MAX;
  Key highest = 0;
};

/// Divides a range of keys into at most 2^bits buckets. Lower keys go in the first.
class Digit {
 public:
  Digit(const KeyRange& range, unsigned bits)
      : lowest_(std::min(range.lowest, range.highest)),
        shift_(std::max<unsigned>(std::bit_width(range.highest - lowest_), bits) - bits) {}

  std::size_t operator()(Key key) const { return (std::max(key, lowest_) - lowest_) >> shift_; }

 private:
  Key lowest_;
  unsigned shift_;
};

void insertion_sort(std::span<Edge> edges) {
  const auto order = [](const Edge& edge) { return std::pair(by_weight(edge), by_rows(edge)); };
  for (std::size_t next = 1; next < edges.size(); ++next) {
    const Edge edge = edges[next];
    std::size_t at = next;
    for (; at > 0 && order(edge) < order(edges[at - 1]); --at) edges[at] = edges[at - 1];
    edges[at] = edge;
  }
}

constexpr std::size_t most_left_unsorted = 12;

/// Sorts the edges but for short runs, which one pass of `insertion_sort` then finishes.
template <class KeyOf>
void sort_roughly(std::span<Edge> edges, Edge* scratch, const KeyOf& key_of) {
  if (edges.size() <= most_left_unsorted) return;
  KeyRange range;
  for (const Edge& edge : edges) range.include({key_of(edge), key_of(edge)});
  if (range.lowest == range.highest) {
    if constexpr (!std::is_same_v<const KeyOf, decltype(by_rows)>) {
      sort_roughly(edges, scratch, by_rows);
    }
    return;
  }

  const auto bits = std::min<unsigned>(std::bit_width(edges.size()), digit_bits);
  const Digit digit(range, bits);
  Counts all_places;
  const std::span places(all_places.data(), std::size_t{1} << bits);
  std::ranges::fill(places, 0);
  for (const Edge& edge : edges) ++places[digit(key_of(edge))];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  for (const Edge& edge : edges) scratch[places[digit(key_of(edge))]++] = edge;
  std::copy_n(scratch, edges.size(), edges.begin());

  std::size_t start = 0;
  for (const std::size_t end : places) {
    if (end - start > most_left_unsorted) {
      sort_roughly(edges.subspan(start, end - start), scratch, key_of);
    }
    start = end;
  }
}

}  // namespace

// The team shares the first digit by pieces of the array, and the other digits by buckets.
std::vector<Edge> sorted_edges(std::span<Edge> edges, Team& team) {
  const std::size_t grain = std::max(16 * buckets, edges.size() / (2 * team.size()));
  const std::size_t pieces = (edges.size() + grain - 1) / grain;
  const auto for_edges = [&](const auto& work) {
    team.for_ranges(edges.size(), grain, [&](std::size_t first, std::size_t last) {
      work(first / grain, edges.subspan(first, last - first));
    });
  };

  // The bits of zero are far from those of all usual weights, so it is left out of the range.
  std::vector<KeyRange> ranges(pieces);
  for_edges([&](std::size_t piece, std::span<const Edge> some) {
    KeyRange range;
    for (const Edge& edge : some) {
      if (edge.weight > 0) range.include({by_weight(edge), by_weight(edge)});
    }
    ranges[piece] = range;
  });
  KeyRange range;
  for (const KeyRange& part : ranges) range.include(part);
  const Digit digit(range, digit_bits);

  std::vector<Counts> places(pieces);
  for_edges([&](std::size_t piece, std::span<const Edge> some) {
    for (const Edge& edge : some) ++places[piece][digit(by_weight(edge))];
  });
  std::array<std::uint32_t, buckets + 1> starts{};
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    std::uint32_t place = starts[bucket];
    for (Counts& counts : places) place += std::exchange(counts[bucket], place);
    starts[bucket + 1] = place;
  }

  std::vector<Edge> sorted(edges.size());
  for_edges([&](std::size_t piece, std::span<const Edge> some) {
    for (const Edge& edge : some) sorted[places[piece][digit(by_weight(edge))]++] = edge;
  });
  team.for_each(buckets, 4, [&](std::size_t bucket) {
    const std::span own(sorted.data() + starts[bucket], sorted.data() + starts[bucket + 1]);
    sort_roughly(own, edges.data() + starts[bucket], by_weight);
    insertion_sort(own);
  });
  return sorted;
}

}  // namespace dbscan::detail
