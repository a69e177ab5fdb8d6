#pragma once

#include <array>
#include <atomic>

#include "index/node.hpp"

namespace dbscan::detail {

/// The positions of a tree fall into 64 equal zones. These are the ones that a node overlaps.
class Zones {
 public:
  explicit Zones(std::size_t positions) : factor_((std::uint64_t{64} << 32U) / (positions + 1)) {}

  [[nodiscard]] Mask of(const Node& node) const {
    return first_slots(zone(node.first + node.size - 1) + 1) & ~(bit(zone(node.first)) - 1);
  }

 private:
  [[nodiscard]] std::size_t zone(Position position) const {
    return static_cast<std::size_t>((position * factor_) >> 32U);
  }

  std::uint64_t factor_;
};

/// The points of a leaf that may be border points: those that are not core, but for any known to
/// have no neighbour. The count has seen all their neighbours, and may say where, to spare the
/// search for their clusters most of the tree.
struct Fringe {
  Mask rows = 0;
  /// The nodes that hold all the neighbours, up to the first 0. If that is the first, unknown.
  std::array<NodeId, 8> nodes{};
  /// For each slot, the zones that hold all its neighbours; or null.
  const std::atomic<Mask>* zones = nullptr;
};

}  // namespace dbscan::detail
