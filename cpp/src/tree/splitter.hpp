#pragma once

#include <span>
#include <utility>

#include "tree/keys.hpp"
#include "tree/tree.hpp"

namespace dbscan::detail {

/// Some adjacent positions, and what is known of their keys.
struct Range {
  Position first = 0;
  Position size = 0;
  std::uint16_t depth = 0;
  std::uint8_t sorted_from = 32;  // The keys ascend in the bits from here up.
  bool keyed = false;
  bool one_group = false;
  bool inseparable = false;  // The rows are all at one place.
};

/// Halves ranges of rows by place. Each row has a key, which is its path down a tree of cuts; a
/// range is sorted on a few bits at a time, and halved where its first differing bit changes. A
/// range whose keys are all equal gets new keys of its own, so outliers cost no resolution.
class Splitter {
 public:
  /// The team shares the work on a range of more than `solo_size` rows. Smaller ranges that do not
  /// overlap may be split from several threads at once.
  Splitter(std::span<Row> order, const SplitCoordinates& layout, const std::int64_t* groups,
           std::size_t solo_size, Team& team);

  /// Reorders the rows of `range`, and returns its two parts. Neither is empty.
  std::pair<Range, Range> split(Range range);

 private:
  struct Entry {
    Key key;
    Row row;
  };

  [[nodiscard]] std::size_t pieces_of(const Range& range) const;
  template <class Work>
  void for_pieces(const Range& range, const Work& work);
  template <class Keyer>
  void assign_keys(const Range& range, const Keyer& keyer);

  Key differing_bits(const Range& range);
  Key rekey(Range& range);
  void key_by_group(const Range& range);
  void sort_by_digit(Range& range, Key differing);

  std::span<Row> order_;
  const SplitCoordinates& layout_;
  const std::int64_t* groups_;
  std::size_t solo_size_;
  Team& team_;
  Buffer<Key> keys_;
  Buffer<Entry> sorted_;
};

}  // namespace dbscan::detail
