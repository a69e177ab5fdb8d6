#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "base/ids.hpp"
#include "parallel/team.hpp"
#include "tree/keys.hpp"

namespace dbscan::detail {

/// Some adjacent bits of a key, read as a number.
struct Digit {
  static constexpr unsigned most_bits = 11;

  /// Starts at the highest of the `differing` bits, and is long enough to leave about 8 of `rows`
  /// in each bucket.
  Digit(Key differing, Position rows);

  std::size_t operator()(Key key) const { return (key >> shift) & (buckets - 1); }

  unsigned shift;
  std::size_t buckets;
};

/// The positions [first, last).
struct Interval {
  /// One of `count` parts of about equal size.
  [[nodiscard]] Interval part(std::size_t number, std::size_t count) const {
    return {first + (size() * number / count), first + (size() * (number + 1) / count)};
  }
  [[nodiscard]] std::size_t size() const { return last - first; }

  std::size_t first;
  std::size_t last;
};

/// Rows with a key each, and a stable counting sort of any interval of them by one digit.
class KeyedRows {
 public:
  explicit KeyedRows(std::span<Row> rows);

  [[nodiscard]] Key* keys() { return keys_.data(); }
  [[nodiscard]] std::span<const Row> rows(Interval interval) const {
    return rows_.subspan(interval.first, interval.size());
  }

  /// Sorts on the calling thread. Threads may sort intervals that do not overlap at once.
  void sort(Interval interval, Digit digit);

  /// An interval to sort, and the number of pieces in which the team shares the work.
  struct Task {
    /// Once the interval is sorted, the position at which the bucket of `key` starts.
    [[nodiscard]] std::size_t bucket_start(Key key) const {
      return interval.first + starts[digit(key)];
    }

    Interval interval;
    Digit digit;
    std::size_t pieces;
    std::vector<Position> starts;
  };

  /// Sorts several intervals in the same parallel loops.
  void sort(std::span<Task* const> tasks, Team& team);

 private:
  struct Entry {
    Key key;
    Row row;
  };

  void count(Interval interval, Digit digit, Position* counts) const;
  void scatter(Interval interval, Digit digit, Position* next, Entry* out) const;
  void copy_back(Interval interval, const Entry* sorted);

  std::span<Row> rows_;
  Buffer<Key> keys_;
  Buffer<Entry> sorted_;
};

}  // namespace dbscan::detail
