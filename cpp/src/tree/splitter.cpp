#include "tree/splitter.hpp"

#include <algorithm>
#include <bit>

#include "base/assert.hpp"

namespace dbscan::detail {
namespace {

// Only coordinates such as 1, 2, 4, 8, ... go this deep. From here on, ranges are halved by count.
constexpr unsigned deepest_sort = max_tree_depth - 64;

// The limits on the rows in a piece of the team's work. The upper one keeps a call quick to cancel.
constexpr std::size_t least_piece = 1024;
constexpr std::size_t most_piece = std::size_t{1} << 20U;

}  // namespace

Splitter::Splitter(std::span<Row> rows, const SplitCoordinates& coordinates,
                   const std::int64_t* groups, Team& team)
    : keyed_(rows),
      coordinates_(coordinates),
      dims_(coordinates.dims()),
      groups_(groups),
      team_(team) {}

/// The highest bit in which the keys differ, if they are sorted on it, and otherwise 0.
Key Splitter::splitting_bit(const Range& range) {
  if (range.sorted_from == key_bits) return 0;
  const Key* keys = keyed_.keys() + range.first;
  return std::bit_floor((keys[0] ^ keys[range.size - 1]) >> range.sorted_from) << range.sorted_from;
}

bool Splitter::is_ready(const Range& range) {
  return splitting_bit(range) != 0 || range.next_source == KeySource::none ||
         range.depth >= deepest_sort;
}

/// In many dimensions, full leaves are worth more than the last few splits being clean.
bool Splitter::prefers_full_leaves(const Range& range) const {
  return dims_ > MortonKeys::most_dims && range.next_source >= KeySource::coordinates &&
         range.size <= 8 * leaf_capacity;
}

std::pair<Range, Range> Splitter::split(Range range) {
  DBSCAN_ASSERT(range.size > leaf_capacity && is_ready(range));
  const Key* keys = keyed_.keys() + range.first;
  const Key bit = splitting_bit(range);
  Position cut = range.size / 2;
  if (bit != 0 && range.last_sort != nullptr) {
    // In a large range, this spares the cache misses of a binary search.
    const Key least_on_right = (keys[0] | bit) & ~(bit - 1);
    cut = static_cast<Position>(range.last_sort->bucket_start(least_on_right) - range.first);
    DBSCAN_ASSERT((keys[cut - 1] & bit) == 0 && (keys[cut] & bit) != 0);
  } else if (bit != 0) {
    const auto is_left = [&](Key key) { return (key & bit) == 0; };
    cut = static_cast<Position>(std::partition_point(keys, keys + range.size, is_left) - keys);
  }
  if (bit == 0 || prefers_full_leaves(range)) {
    constexpr Position leaf = leaf_capacity;
    cut = leaf * std::clamp<Position>((cut + (leaf / 2)) / leaf, 1, (range.size - 1) / leaf);
  }
  ++range.depth;
  Range right = range;
  range.size = cut;
  right.first += cut;
  right.size -= cut;
  return {range, right};
}

std::optional<std::size_t> Splitter::split_axis(const Range& range) {
  const Key bit = splitting_bit(range);
  if (bit == 0 || range.key_maker == nullptr || prefers_full_leaves(range)) return std::nullopt;
  const Key key = keyed_.keys()[range.first];
  if (const auto* keys = std::get_if<MortonKeys>(range.key_maker)) return keys->axis_of(key, bit);
  if (const auto* keys = std::get_if<KdKeys>(range.key_maker)) return keys->axis_of(key, bit);
  return std::nullopt;
}

// A step finds the bits in which the keys differ, makes new keys if there are none, and sorts.
void Splitter::refine(Range& range) {
  Step step(range);
  if (range.has_keys) scan_keys(step, range.interval());
  if (step.differing() == 0) {
    fit_keys(step);
    assign_keys(step, range.interval());
  }
  if (const auto digit = choose_digit(step)) keyed_.sort(range.interval(), *digit);
}

void Splitter::refine_together(std::span<Range> ranges) {
  std::size_t rows = 0;
  for (const Range& range : ranges) rows += range.size;
  // Each piece needs its own counters, so only a small team gets two pieces for each thread.
  const std::size_t pieces_wanted =
      team_.size() == 1 || team_.size() > 8 ? team_.size() : 2 * team_.size();
  const std::size_t piece_size = std::clamp(rows / pieces_wanted, least_piece, most_piece);
  std::vector<Step*> steps;
  for (Range& range : ranges) {
    steps.push_back(&team_steps_.emplace_front(range));
    steps.back()->pieces = std::max<std::size_t>((range.size + (piece_size / 2)) / piece_size, 1);
  }
  const auto for_pieces = [&](const std::vector<Step*>& chosen, auto work) {
    std::vector<std::pair<Step*, Interval>> pieces;
    for (Step* step : chosen) {
      for (std::size_t i = 0; i < step->pieces; ++i) {
        pieces.emplace_back(step, step->range.interval().part(i, step->pieces));
      }
    }
    team_.for_each(pieces.size(), 1,
                   [&](std::size_t i) { (this->*work)(*pieces[i].first, pieces[i].second); });
  };

  std::vector<Step*> chosen = steps;
  std::erase_if(chosen, [](const Step* step) { return !step->range.has_keys; });
  for_pieces(chosen, &Splitter::scan_keys);

  chosen = steps;
  std::erase_if(chosen, [](const Step* step) { return step->differing() != 0; });
  team_.for_each(chosen.size(), 1, [&](std::size_t i) { fit_keys(*chosen[i]); });
  for_pieces(chosen, &Splitter::assign_keys);
  for (Step* step : chosen) step->range.key_maker = &step->key_maker;

  std::vector<KeyedRows::Task*> sorts;
  for (Step* step : steps) {
    if (const auto digit = choose_digit(*step)) {
      step->sort = {step->range.interval(), *digit, step->pieces};
      sorts.push_back(&*step->sort);
      step->range.last_sort = sorts.back();
    }
  }
  keyed_.sort(sorts, team_);
}

void Splitter::scan_keys(Step& step, Interval interval) {
  Key set = 0;
  Key clear = 0;
  for (const Key key : std::span(keyed_.keys() + interval.first, interval.size())) {
    set |= key;
    clear |= ~key;
  }
  step.seen.fetch_or(set | (std::uint64_t{clear} << key_bits), std::memory_order_relaxed);
}

/// Prepares to give the range new keys.
void Splitter::fit_keys(Step& step) {
  Range& range = step.range;
  step.seen.store(0, std::memory_order_relaxed);
  range.has_keys = true;
  range.sorted_from = key_bits;
  range.key_maker = nullptr;
  if (range.next_source < KeySource::coordinates) return;

  const bool morton = dims_ <= MortonKeys::most_dims;
  const auto rows = sample_of(keyed_.rows(range.interval()),
                              morton ? MortonKeys::sample_size(range.size)
                                     : KdKeys::sample_size(range.size, dims_, step.pieces > 1));
  std::vector<double> sample(rows.size() * dims_);
  coordinates_.read(rows, sample.data(), dims_);
  if (range.next_source == KeySource::equality) {
    step.common_row.assign(sample.data(), sample.data() + dims_);
  } else if (morton) {
    step.key_maker.emplace<MortonKeys>(sample, dims_);
  } else {
    step.key_maker.emplace<KdKeys>(sample, dims_);
  }
}

template <class MakeKeys>
void Splitter::keys_from_coordinates(Interval interval, const MakeKeys& make_keys) {
  constexpr std::size_t room = 2048;
  const std::size_t batch = std::clamp<std::size_t>(room / dims_, 1, 256);
  Scratch<double, room> values(batch * dims_);
  for (std::size_t first = interval.first, done = 1; first < interval.last; first += batch) {
    const Interval some{first, std::min(first + batch, interval.last)};
    coordinates_.read(keyed_.rows(some), values.data(), dims_);
    make_keys(values.data(), std::span(keyed_.keys() + first, some.size()));
    if (done++ % 256 == 0) team_.checkpoint();
  }
}

void Splitter::assign_keys(Step& step, Interval interval) {
  const KeySource source = step.range.next_source;
  if (source < KeySource::coordinates) {
    const unsigned shift = source == KeySource::group_high_bits ? key_bits : 0;
    std::ranges::transform(keyed_.rows(interval), keyed_.keys() + interval.first, [&](Row row) {
      return static_cast<Key>(static_cast<std::uint64_t>(groups_[row]) >> shift);
    });
  } else if (const auto* morton = std::get_if<MortonKeys>(&step.key_maker)) {
    keys_from_coordinates(interval, *morton);
  } else if (const auto* kd = std::get_if<KdKeys>(&step.key_maker)) {
    keys_from_coordinates(interval, *kd);
  } else {
    keys_from_coordinates(interval, [&](const double* row, std::span<Key> keys) {
      for (Key& key : keys) {
        key = std::equal(row, row + dims_, step.common_row.data()) ? 0 : 1;
        row += dims_;
      }
    });
  }
  scan_keys(step, interval);
}

/// The digit to sort on, unless even the new keys are all equal. It notes the outcome in the range.
std::optional<Digit> Splitter::choose_digit(Step& step) {
  Range& range = step.range;
  range.last_sort = nullptr;
  if (step.differing() == 0) {
    range.has_keys = false;
    range.next_source = static_cast<KeySource>(static_cast<int>(range.next_source) + 1);
    return std::nullopt;
  }
  if (range.next_source == KeySource::equality) range.next_source = KeySource::coordinates;
  const Digit digit(step.differing(), range.size);
  range.sorted_from = static_cast<std::uint8_t>(digit.shift);
  return digit;
}

}  // namespace dbscan::detail
