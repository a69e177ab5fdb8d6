#pragma once

#include <atomic>
#include <forward_list>
#include <optional>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "tree/key_sort.hpp"
#include "tree/keys.hpp"
#include "tree/tree.hpp"

namespace dbscan::detail {

/// What keys can be made from, in the order in which that is tried. If all the rows of a range get
/// the same key, it goes on to the next.
enum class KeySource : std::uint8_t {
  group_high_bits,
  group_low_bits,
  coordinates,
  equality,  ///< The sample held only copies of one row. The key tells those from any others.
  none       ///< The rows are all at one place.
};

using CoordinateKeys = std::variant<std::monostate, MortonKeys, KdKeys>;

/// The adjacent positions of one node, and what is known of their keys.
struct Range {
  [[nodiscard]] Interval interval() const { return {first, std::size_t{first} + size}; }

  Position first = 0;
  Position size = 0;
  std::uint16_t depth = 0;
  std::uint8_t sorted_from = key_bits;  // The keys ascend in the bits from here up.
  bool has_keys = false;
  KeySource next_source = KeySource::coordinates;
  const CoordinateKeys* key_maker = nullptr;   // It is known if the team assigned the keys.
  const KeyedRows::Task* last_sort = nullptr;  // It is known if the team did the last sort.
};

/// Splits ranges of rows in two. A range is sorted on a few bits of its keys at a time, and split
/// where the highest bit that differs changes. A range whose keys are all equal gets new keys of
/// its own, so outliers cost no resolution.
class Splitter {
 public:
  Splitter(std::span<Row> rows, const SplitCoordinates& coordinates, const std::int64_t* groups,
           Team& team);

  /// Whether `range` is sorted far enough to be split, or no sorting would help.
  [[nodiscard]] bool is_ready(const Range& range);

  /// Takes a range that is not ready one step further, on the calling thread. Threads may do so at
  /// once, for ranges that do not overlap.
  void refine(Range& range);

  /// Takes each of `ranges` one step further, with the whole team.
  void refine_together(std::span<Range> ranges);

  /// The two parts of a range that is ready and larger than a leaf. Neither is empty.
  std::pair<Range, Range> split(Range range);

  /// The axis on which `split` puts no row of the left part above any row of the right, if known.
  std::optional<std::size_t> split_axis(const Range& range);

 private:
  /// One call of `refine` for one range.
  struct Step {
    explicit Step(Range& refined) : range(refined) {}

    /// The bits that are set in some key and clear in another.
    [[nodiscard]] Key differing() const {
      const std::uint64_t bits = seen.load(std::memory_order_relaxed);
      return static_cast<Key>(bits & (bits >> key_bits));
    }

    Range& range;
    std::size_t pieces = 1;
    /// The low half has the bits that were seen set, and the high half those that were seen clear.
    std::atomic<std::uint64_t> seen = 0;
    CoordinateKeys key_maker;
    std::vector<double> common_row;  // What `KeySource::equality` compares with.
    std::optional<KeyedRows::Task> sort;
  };

  Key splitting_bit(const Range& range);
  [[nodiscard]] bool prefers_full_leaves(const Range& range) const;

  void scan_keys(Step& step, Interval interval);
  void fit_keys(Step& step);
  void assign_keys(Step& step, Interval interval);
  template <class MakeKeys>
  void keys_from_coordinates(Interval interval, const MakeKeys& make_keys);
  static std::optional<Digit> choose_digit(Step& step);

  KeyedRows keyed_;
  const SplitCoordinates& coordinates_;
  const std::size_t dims_;
  const std::int64_t* groups_;
  Team& team_;
  std::forward_list<Step> team_steps_;  // They are kept because ranges point into them.
};

}  // namespace dbscan::detail
