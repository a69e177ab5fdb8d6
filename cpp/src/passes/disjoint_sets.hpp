#pragma once

#include <atomic>
#include <utility>

#include "index/tree.hpp"
#include "run/prefetch.hpp"

namespace dbscan::detail {

/// A union-find over positions that many threads use at once, with no lock. The root of a set is
/// its lowest row, so the result does not depend on who joined what first.
///
/// A parent only ever changes to a lower row of the same set. So there are no cycles, and a stale
/// read finds an ancestor that is merely not the highest; relaxed ordering is enough.
class DisjointSets {
 public:
  /// A position has no set until it is given a parent.
  explicit DisjointSets(const Tree& tree) : tree_(tree), parents_(tree.size()) {}

  /// Puts `slots` of the leaf at `first` in the set of `root`.
  void start(Position first, Mask slots, Position root) {
    std::atomic<Position>* parents = &parents_[first];
    for_slots(slots, [=](unsigned slot) { parents[slot].store(root, relaxed); });
  }

  [[nodiscard]] Position parent(Position position) const {
    return parents_[position].load(relaxed);
  }

  /// Starts to load what joins will need of a leaf's worth of positions.
  void prepare(Position first) const {
    for (std::size_t i = 0; i < leaf_capacity; i += cache_line / sizeof(Position)) {
      prefetch(&parents_[first + i]);
      prefetch(&tree_.rows(0)[first + i]);
    }
  }

  /// Halves the path as it goes.
  Position root(Position position) {
    for (;;) {
      const Position above = parent(position);
      const Position next = parent(above);
      if (above == next) return above;
      parents_[position].store(next, relaxed);
      position = next;
    }
  }

  /// Returns whether they were apart.
  bool join(Position a, Position b) {
    for (;;) {
      a = root(a);
      b = root(b);
      if (a == b) return false;
      if (tree_.row(a) < tree_.row(b)) std::swap(a, b);
      if (Position expected = a; parents_[a].compare_exchange_weak(expected, b, relaxed))
        return true;
    }
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;

  const Tree& tree_;
  Buffer<std::atomic<Position>> parents_;
};

}  // namespace dbscan::detail
