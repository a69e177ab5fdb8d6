#pragma once

#include <array>
#include <atomic>

#include "base/node.hpp"

namespace dbscan::detail {

/// Divides the positions of a tree into 64 equal bins, so that a mask can say roughly where some
/// points lie.
class PositionBins {
 public:
  explicit PositionBins(std::size_t positions)
      : factor_((std::uint64_t{64} << 32U) / (positions + 1)) {}

  /// The bins that a node overlaps.
  [[nodiscard]] Mask of(const Node& node) const {
    return first_slots(bin(node.first + node.size - 1) + 1) & ~(bit(bin(node.first)) - 1);
  }

 private:
  [[nodiscard]] std::size_t bin(Position position) const {
    return static_cast<std::size_t>((position * factor_) >> 32U);
  }

  std::uint64_t factor_;
};

/// The points of a leaf that may be border points: they are not core, and are not known to be
/// alone. The search for core points has seen all their neighbours. It may record where those were,
/// which spares the search for their clusters most of the tree.
struct BorderCandidates {
  Mask rows = 0;
  /// The nodes that hold all their neighbours. A 0 ends the list, and an empty list means that the
  /// nodes were not recorded.
  std::array<NodeId, 8> nodes{};
  /// For each slot, the bins that hold all its neighbours. It is null if they were not recorded.
  const std::atomic<Mask>* bins = nullptr;
};

}  // namespace dbscan::detail
