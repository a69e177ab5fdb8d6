#pragma once

#include <atomic>
#include <vector>

#include "search/index.hpp"

namespace dbscan::detail {

/// Of two points that are equally near, whether `first` is preferred: it has the smaller
/// coordinates, or else the earlier time, or else the lower row.
inline bool wins_tie(const Index& index, Position first, Position second) {
  const Row a = index.tree().row(first);
  const Row b = index.tree().row(second);
  std::partial_ordering order = compare_rows(index.data().points, a, b);
  if (std::is_eq(order)) order = index.data().constraints.compare(a, b);
  return std::is_eq(order) ? a < b : std::is_lt(order);
}

/// The point of each node that wins all ties with the others. Few searches meet enough ties to ask,
/// so each is found on first use. Threads that race to do that find the same point.
class TieWinners {
 public:
  explicit TieWinners(const Index& index) : index_(index), known_(index.tree().node_count()) {}

  [[nodiscard]] Position of(NodeId id) const {
    if (const Position known = known_[id].load(std::memory_order_relaxed)) return known - 1;
    const Node node = index_.tree()[id];
    Position winner = node.children == 0 ? node.first : of(node.children);
    const auto challenge = [&](Position other) {
      if (wins_tie(index_, other, winner)) winner = other;
    };
    if (node.children != 0) challenge(of(node.children + 1));
    for (Position i = 1; node.children == 0 && i < node.size; ++i) challenge(node.first + i);
    known_[id].store(winner + 1, std::memory_order_relaxed);
    return winner;
  }

 private:
  const Index& index_;
  mutable std::vector<std::atomic<Position>> known_;  // One more than the winner, or 0.
};

}  // namespace dbscan::detail
