#include "tree/splitter.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "base/prefetch.hpp"

namespace dbscan::detail {
namespace {

// Only coordinates such as 1, 2, 4, 8, ... go this deep. Halving by count takes the rest.
constexpr unsigned max_depth = max_tree_depth - 64;
constexpr unsigned max_digit_bits = 11;
constexpr std::size_t max_morton_dims = 4;
constexpr std::size_t line_entries = cache_line / (sizeof(Key) + sizeof(Row));
constexpr std::size_t short_range = 4096;

}  // namespace

Splitter::Splitter(std::span<Row> order, const SplitCoordinates& layout, const std::int64_t* groups,
                   std::size_t solo_size, Team& team)
    : order_(order),
      layout_(layout),
      groups_(groups),
      solo_size_(solo_size),
      team_(team),
      keys_(order.size()),
      sorted_(order.size() + line_entries) {}

std::pair<Range, Range> Splitter::split(Range range) {
  const Key* keys = &keys_[range.first];
  const auto sorted_difference = [&] {
    return range.sorted_from == 32 ? 0 : (keys[0] ^ keys[range.size - 1]) >> range.sorted_from;
  };
  if (sorted_difference() == 0 && !range.inseparable && range.depth < max_depth) {
    Key differing = range.keyed ? differing_bits(range) : 0;
    if (differing == 0) differing = rekey(range);
    if (differing != 0) sort_by_digit(range, differing);
  }

  ++range.depth;
  Range right = range;
  Position cut = range.size / 2;
  const Key difference = sorted_difference();
  if (difference != 0) {
    const Key turn = std::bit_floor(difference) << range.sorted_from;
    cut = static_cast<Position>(
        std::partition_point(keys, keys + range.size, [&](Key key) { return (key & turn) == 0; }) -
        keys);
  }
  // In many dimensions, full leaves are worth more than the last few cuts being clean.
  if (difference == 0 ||
      (layout_.dims() > max_morton_dims && range.one_group && range.size <= 8 * leaf_capacity)) {
    constexpr Position leaf = leaf_capacity;
    cut = leaf * std::clamp<Position>((cut + (leaf / 2)) / leaf, 1, (range.size - 1) / leaf);
  }
  range.size = cut;
  right.first += range.size;
  right.size -= range.size;
  return {range, right};
}

std::size_t Splitter::pieces_of(const Range& range) const {
  if (range.size <= solo_size_) return 1;
  const std::size_t fair_share = std::min<std::size_t>(2 * team_.size(), range.size / 2048);
  return team_.size() > 1 || range.size > (1U << 20U)
             ? std::max<std::size_t>({fair_share, range.size >> 20U, 1})
             : 1;
}

/// Calls `work(piece, first, last)` on the pieces of `range`.
template <class Work>
void Splitter::for_pieces(const Range& range, const Work& work) {
  const std::size_t pieces = pieces_of(range);
  const auto run = [&](std::size_t i) {
    work(i, range.first + (range.size * i / pieces), range.first + (range.size * (i + 1) / pieces));
  };
  pieces == 1 ? run(0) : team_.for_each(pieces, 1, run);
}

template <class Keyer>
void Splitter::assign_keys(const Range& range, const Keyer& keyer) {
  constexpr std::size_t room = 2048;
  const std::size_t batch = std::clamp<std::size_t>(room / layout_.dims(), 1, 256);
  for_pieces(range, [&](std::size_t, std::size_t first, std::size_t last) {
    Scratch<double, room> places(batch * layout_.dims());
    for (std::size_t done = 1; first < last; first += batch, ++done) {
      const std::size_t count = std::min(batch, last - first);
      layout_.read(order_.subspan(first, count), places.data(), layout_.dims());
      keyer(places.data(), std::span(&keys_[first], count));
      if (done % 256 == 0) team_.checkpoint();
    }
  });
}

Key Splitter::differing_bits(const Range& range) {
  std::atomic<Key> differing = 0;
  for_pieces(range, [&](std::size_t, std::size_t first, std::size_t last) {
    Key found = 0;
    for (std::size_t i = first; i < last; ++i) found |= keys_[i] ^ keys_[range.first];
    differing.fetch_or(found, std::memory_order_relaxed);
  });
  return differing;
}

/// Gives the rows new keys, and returns the bits in which they differ.
Key Splitter::rekey(Range& range) {
  range.keyed = true;
  range.sorted_from = 32;
  if (!range.one_group) {
    key_by_group(range);
    if (const Key differing = differing_bits(range); differing != 0) return differing;
    range.one_group = true;
  }

  const std::size_t dims = layout_.dims();
  const bool morton = dims <= max_morton_dims;
  const auto rows = sample_of(order_.subspan(range.first, range.size),
                              morton ? MortonKeys::sample_size(range.size)
                                     : KdKeys::sample_size(range.size, dims, pieces_of(range) > 1));
  std::vector<double> sample(rows.size() * dims);
  layout_.read(rows, sample.data(), dims);
  morton ? assign_keys(range, MortonKeys(sample, dims)) : assign_keys(range, KdKeys(sample, dims));
  if (const Key differing = differing_bits(range); differing != 0) return differing;

  // The sample held only copies of one row. Part those from whatever else there is.
  assign_keys(range, [&](const double* places, std::span<Key> keys) {
    for (Key& key : keys) {
      key = std::equal(places, places + dims, sample.data()) ? 0 : 1;
      places += dims;
    }
  });
  const Key differing = differing_bits(range);
  range.inseparable = differing == 0;
  return differing;
}

/// The key is the highest 32 bits in which the groups of the range differ.
void Splitter::key_by_group(const Range& range) {
  const auto group_at = [&](std::size_t i) {
    return static_cast<std::uint64_t>(groups_[order_[i]]);
  };
  std::atomic<std::uint64_t> differing = 0;
  for_pieces(range, [&](std::size_t, std::size_t first, std::size_t last) {
    std::uint64_t found = 0;
    for (std::size_t i = first; i < last; ++i) found |= group_at(i) ^ group_at(range.first);
    differing.fetch_or(found, std::memory_order_relaxed);
  });
  const auto shift = static_cast<unsigned>(std::bit_width(differing >> 32U));
  for_pieces(range, [&](std::size_t, std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) keys_[i] = static_cast<Key>(group_at(i) >> shift);
  });
}

/// A counting sort on the highest differing bits: enough of them to leave about 8 rows a bucket.
void Splitter::sort_by_digit(Range& range, Key differing) {
  const auto top = static_cast<unsigned>(std::bit_width(differing));
  const unsigned bits =
      std::min({top, max_digit_bits, static_cast<unsigned>(std::bit_width(range.size / 16))});
  const unsigned shift = top - bits;
  const std::size_t buckets = std::size_t{1} << bits;
  const auto digit = [shift, buckets](Key key) { return (key >> shift) & (buckets - 1); };
  const std::size_t pieces = pieces_of(range);
  Scratch<Position, std::size_t{1} << max_digit_bits> counters(pieces * buckets);
  Position* const next = counters.data();

  for_pieces(range, [&](std::size_t piece, std::size_t first, std::size_t last) {
    Position* counts = next + (piece * buckets);
    std::fill_n(counts, buckets, 0);
    for (std::size_t i = first; i < last; ++i) ++counts[digit(keys_[i])];
  });
  Position start = 0;
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    for (std::size_t i = bucket; i < pieces * buckets; i += buckets)
      start += std::exchange(next[i], start);
  }
  // A short range is sorted in memory that is in the cache already.
  std::array<Entry, short_range + line_entries> nearby;
  Entry* const sorted = range.size <= short_range ? nearby.data() : &sorted_[range.first];
  for_pieces(range, [&, digit](std::size_t piece, std::size_t first, std::size_t last) {
    Position* places = next + (piece * buckets);
    for (std::size_t i = first; i < last; ++i) {
      const Entry entry{keys_[i], order_[i]};
      Entry* place = sorted + places[digit(entry.key)]++;
      *place = entry;
      prefetch(place + line_entries);
    }
  });
  for_pieces(range, [&](std::size_t, std::size_t first, std::size_t last) {
    const Entry* entry = sorted + (first - range.first);
    for (std::size_t i = first; i < last; ++i, ++entry) {
      keys_[i] = entry->key;
      order_[i] = entry->row;
    }
  });
  range.sorted_from = static_cast<std::uint8_t>(shift);
}

}  // namespace dbscan::detail
