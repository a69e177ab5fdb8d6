#include "tree/key_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "base/assert.hpp"
#include "base/prefetch.hpp"

namespace dbscan::detail {
namespace {

using Counters = std::array<Position, std::size_t{1} << Digit::most_bits>;

// How far past its last write a bucket is prefetched.
constexpr std::size_t line_entries = cache_line / (sizeof(Key) + sizeof(Row));

constexpr std::size_t page_entries = 4096 / (sizeof(Key) + sizeof(Row));

// An interval of up to this many rows is sorted on the stack, which is in the cache already.
constexpr std::size_t short_interval = 4096;

}  // namespace

Digit::Digit(Key differing, Position rows) {
  DBSCAN_ASSERT(differing != 0 && rows >= 16);
  const auto top = static_cast<unsigned>(std::bit_width(differing));
  const unsigned bits =
      std::min({top, most_bits, static_cast<unsigned>(std::bit_width(rows / 16))});
  shift = top - bits;
  buckets = std::size_t{1} << bits;
}

KeyedRows::KeyedRows(std::span<Row> rows)
    : rows_(rows), keys_(rows.size()), sorted_(rows.size() + line_entries) {}

void KeyedRows::count(Interval interval, Digit digit, Position* counts) const {
  std::fill_n(counts, digit.buckets, 0);
  const Key* keys = keys_.data();
  for (std::size_t i = interval.first; i < interval.last; ++i) ++counts[digit(keys[i])];
}

/// `next` says where in `out` the next row of each bucket goes.
void KeyedRows::scatter(Interval interval, Digit digit, Position* next, Entry* out) const {
  const Key* keys = keys_.data();
  const Row* rows = rows_.data();
  for (std::size_t i = interval.first; i < interval.last; ++i) {
    const Entry entry{keys[i], rows[i]};
    Entry* target = out + next[digit(entry.key)]++;
    *target = entry;
    prefetch(target + line_entries);
  }
}

void KeyedRows::copy_back(Interval interval, const Entry* sorted) {
  for (std::size_t i = interval.first; i < interval.last; ++i, ++sorted) {
    keys_[i] = sorted->key;
    rows_[i] = sorted->row;
  }
}

void KeyedRows::sort(Interval interval, Digit digit) {
  Counters next;
  count(interval, digit, next.data());
  Position start = 0;
  for (std::size_t i = 0; i < digit.buckets; ++i) start += std::exchange(next[i], start);
  std::array<Entry, short_interval + line_entries> on_stack;
  Entry* sorted = interval.size() <= short_interval ? on_stack.data() : &sorted_[interval.first];
  scatter(interval, digit, next.data(), sorted);
  copy_back(interval, sorted);
}

// Each task has a table of counts, with a line for each piece and a column for each bucket.
void KeyedRows::sort(std::span<Task* const> tasks, Team& team) {
  struct Piece {
    Task* task;
    std::size_t number;
    std::size_t table;
  };
  std::vector<Piece> pieces;
  std::size_t table = 0;
  for (Task* task : tasks) {
    for (std::size_t i = 0; i < task->pieces; ++i) pieces.push_back({task, i, table});
    table += task->pieces * task->digit.buckets;
  }
  Buffer<Position> tables(table);
  const auto for_pieces = [&](const auto& work) {
    team.for_each(pieces.size(), 1, [&](std::size_t i) {
      work(*pieces[i].task, pieces[i].number, &tables[pieces[i].table]);
    });
  };

  for_pieces([&](const Task& task, std::size_t piece, Position* counts) {
    const Interval part = task.interval.part(piece, task.pieces);
    count(part, task.digit, counts + (piece * task.digit.buckets));
    // Every piece scatters to every page, so otherwise the first would take all the page faults.
    for (std::size_t i = part.first; i < part.last; i += page_entries) sorted_[i] = {};
  });
  // Each count becomes the running total down its column. Here the pieces share out the columns.
  for_pieces([&](const Task& task, std::size_t piece, Position* counts) {
    const std::size_t buckets = task.digit.buckets;
    const Interval columns = Interval{0, buckets}.part(piece, task.pieces);
    for (Position* line = counts; line != counts + ((task.pieces - 1) * buckets); line += buckets) {
      for (std::size_t i = columns.first; i < columns.last; ++i) line[buckets + i] += line[i];
    }
  });
  // A piece's rows go after all the lower buckets, and after the earlier pieces' rows in their own.
  for_pieces([&](Task& task, std::size_t piece, const Position* counts) {
    const std::size_t buckets = task.digit.buckets;
    const Position* totals = counts + ((task.pieces - 1) * buckets);
    Counters next;
    Position start = 0;
    for (std::size_t i = 0; i < buckets; ++i) {
      next[i] = start + (piece > 0 ? counts[((piece - 1) * buckets) + i] : 0);
      start += totals[i];
    }
    if (piece == 0) task.starts.assign(next.data(), next.data() + buckets);
    scatter(task.interval.part(piece, task.pieces), task.digit, next.data(),
            &sorted_[task.interval.first]);
  });
  for_pieces([&](const Task& task, std::size_t piece, const Position* /*counts*/) {
    const Interval part = task.interval.part(piece, task.pieces);
    copy_back(part, &sorted_[part.first]);
  });
}

}  // namespace dbscan::detail
