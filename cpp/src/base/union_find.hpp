#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "base/assert.hpp"
#include "base/buffer.hpp"
#include "base/ids.hpp"
#include "base/mask.hpp"
#include "base/prefetch.hpp"

namespace dbscan::detail {

/// A union-find that many threads use at once, with no lock. The root of a set is its member with
/// the lowest row, so the result does not depend on the order of the joins.
///
/// A parent only ever changes to a lower row of the same set. So there are no cycles, and a stale
/// read finds an ancestor that is merely not the highest one. That makes relaxed ordering enough.
class UnionFind {
 public:
  using Item = std::uint32_t;

  /// `rows` gives the row of each item, or is null if the items are rows themselves. An item is in
  /// no set until `start` has put it in one.
  explicit UnionFind(std::size_t size, const Row* rows = nullptr) : rows_(rows), parents_(size) {}

  /// Makes a set of one item.
  void start(Item item) { parents_[item].store(item, relaxed); }

  /// Puts the items `first + slot` in the set of `root`, which is the one with the lowest row.
  void start(Item first, Mask slots, Item root) {
    std::atomic<Item>* parents = &parents_[first];
    for_slots(slots, [&](unsigned slot) {
      DBSCAN_ASSERT(row_of(root) <= row_of(first + slot));
      parents[slot].store(root, relaxed);
    });
  }

  [[nodiscard]] bool is_root(Item item) const { return parent(item) == item; }

  /// Finds the root of an item's set, and halves the path to it on the way.
  Item root(Item item) {
    for (;;) {
      const Item above = parent(item);
      const Item next = parent(above);
      if (above == next) return above;
      parents_[item].store(next, relaxed);
      item = next;
    }
  }

  /// Merges the sets of two items. Returns whether they were apart.
  bool join(Item a, Item b) {
    for (;;) {
      a = root(a);
      b = root(b);
      if (a == b) return false;
      if (row_of(a) < row_of(b)) std::swap(a, b);
      if (Item expected = a; parents_[a].compare_exchange_weak(expected, b, relaxed)) return true;
    }
  }

  /// Prefetches what `join` reads for the `leaf_capacity` items from `first` on.
  void prefetch_from(Item first) const {
    DBSCAN_ASSERT(rows_ != nullptr);
    for (std::size_t i = 0; i < leaf_capacity; i += cache_line / sizeof(Item)) {
      prefetch(&parents_[first + i]);
      prefetch(&rows_[first + i]);
    }
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  [[nodiscard]] Item parent(Item item) const { return parents_[item].load(relaxed); }
  [[nodiscard]] Row row_of(Item item) const { return rows_ != nullptr ? rows_[item] : item; }

  const Row* rows_;
  Buffer<std::atomic<Item>> parents_;
};

}  // namespace dbscan::detail
