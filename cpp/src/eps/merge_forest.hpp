#pragma once

#include <atomic>
#include <utility>

#include "eps/levels.hpp"

namespace dbscan::detail {

/// A union-find for every level at once. Each position has at most one link, which holds from some
/// level up; the links that hold at a level form one tree for each of its clusters.
///
/// Links lead to a higher rank, so there are no cycles. A link that is displaced is put back in
/// from its new root, so threads may join in any order and end with the same clusters.
class MergeForest {
 public:
  MergeForest(std::size_t size, Team& team) : links_(size) {
    team.for_each(size, 65536, [&](std::size_t i) { links_[i].store({never, 0}, relaxed); });
  }

  /// The level from which a position is not a root.
  [[nodiscard]] Level level(std::size_t position) const {
    return links_[position].load(relaxed).level;
  }

  Position root(Position position, Level level) {
    for (Link link = links_[position].load(relaxed); link.level <= level;) {
      const Link next = links_[link.parent].load(relaxed);
      // Skip a parent whose own link holds whenever ours does.
      const Position parent = link.parent;
      if (next.level <= link.level)
        links_[position].compare_exchange_weak(link, {link.level, next.parent}, relaxed);
      position = parent;
      link = next;
    }
    return position;
  }

  void join(Position a, Position b, Level level) {
    while (level != never) {
      a = root(a, level);
      b = root(b, level);
      if (a == b) return;
      if (rank(a) > rank(b)) std::swap(a, b);
      Link displaced = links_[a].load(relaxed);
      if (displaced.level > level &&
          links_[a].compare_exchange_weak(displaced, {level, b}, relaxed)) {
        a = displaced.parent;
        level = displaced.level;
      }
    }
  }

 private:
  struct alignas(8) Link {
    Level level;
    Position parent;
  };

  static constexpr Level never = UINT32_MAX;
  static constexpr auto relaxed = std::memory_order_relaxed;

  /// A shuffle of the positions, which keeps the trees shallow.
  static std::uint32_t rank(Position position) { return position * 0x9E3779B9U; }

  Buffer<std::atomic<Link>> links_;
};

}  // namespace dbscan::detail
