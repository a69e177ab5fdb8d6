#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "dbscan/expansion.hpp"
#include "tree/node_labels.hpp"

namespace dbscan::detail {

/// The core points of a tree, and the cluster of each.
struct Clusters {
  Clusters(const Tree& tree, Buffer<Mask> core_slots) : core(std::move(core_slots)), labels(tree) {}

  Buffer<Mask> core;  // For each leaf, by node.
  NodeLabels labels;
};

/// Numbers clusters in the order of their lowest core rows, as scikit-learn does.
class Numbering {
 public:
  explicit Numbering(std::size_t rows) : marks_((rows / 64) + 1), before_(marks_.size()) {}

  /// Marks the lowest core row of a cluster. Threads may do so at once, and more than once.
  void mark(Row row) { marks_[row / 64].fetch_or(bit(row % 64), std::memory_order_relaxed); }

  /// Numbers the rows that have been marked so far.
  void assign_numbers();

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Label number(Row marked) const {
    DBSCAN_ASSERT((marks_[marked / 64] & bit(marked % 64)) != 0);
    return before_[marked / 64] + count(marks_[marked / 64] & (bit(marked % 64) - 1));
  }

 private:
  std::vector<std::atomic<Mask>> marks_;
  Buffer<Label> before_;  // For each mask of marks, how many marks the earlier ones hold.
  Label size_ = 0;
};

/// Adds the components to `numbering`, and gives each core point the number of its own.
Clusters number_clusters(const Tree& tree, Buffer<Mask> core, CoreComponents components,
                         Numbering& numbering, Team& team);

}  // namespace dbscan::detail
