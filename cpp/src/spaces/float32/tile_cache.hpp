#pragma once

#include <atomic>
#include <vector>

#include "simd/filters.hpp"
#include "tree/tree.hpp"

namespace dbscan::detail {

/// Remembers another filter's verdict on each pair of a tree's rows. Counting, expanding and
/// attaching borders can each compare most pairs, and on very wide rows that is nearly all their
/// time. Threads may use it at once.
class TileCache final : public TileFilter {
 public:
  /// Whether the rows are so wide that the cache takes far less time and memory than they do.
  static bool pays(const Tree& tree, std::size_t dims);

  /// `tree` holds both the queries and the targets of `next`, and all queries have one radius.
  TileCache(const Tree& tree, const TileFilter& next);

  void compare(NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile) const override;

 private:
  /// What is known of one point and the points of one leaf. Bits are only ever set, and each is a
  /// true statement, so threads that record the same pair cannot contradict each other.
  struct Entry {
    void record(Mask columns, Mask found_near, Mask found_sure);

    std::atomic<Mask> known;
    std::atomic<Mask> near;
    std::atomic<Mask> sure;
  };

  /// The entries for the points of `leaf`, by slot.
  [[nodiscard]] Entry* entries(NodeId leaf, NodeId other) const {
    return &entries_[(other * tree_.size()) + tree_[leaf].first];
  }

  void compare_and_record(NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile) const;

  const Tree& tree_;
  const TileFilter& next_;
  mutable std::vector<Entry> entries_;
};

}  // namespace dbscan::detail
