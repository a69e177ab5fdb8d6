#pragma once

#include <algorithm>
#include <span>

#include "base/norm.hpp"
#include "simd/kernels.hpp"
#include "table/checks.hpp"
#include "table/read_rows.hpp"
#include "tree/tree.hpp"

namespace dbscan::detail {

/// Coordinates in the order of a tree, and a tight box for each node. `ColumnsView` has the layout.
template <class T>
class Columns {
 public:
  Columns() = default;

  /// `read(rows, out)` writes the coordinates of the rows of one leaf, row after row.
  template <class Read>
  Columns(const Tree& tree, std::size_t dims, Team& team, const Read& read)
      : nodes_(tree.nodes()),
        dims_(dims),
        values_((tree.size() * dims) + leaf_capacity),
        boxes_(tree.node_count() * 2 * dims) {
    std::fill_n(&values_[tree.size() * dims], leaf_capacity, T{});
    with_dims(dims, [&](auto known_dims) {
      tree.bottom_up(
          team,
          [&](NodeId leaf) {
            Scratch<T, leaf_capacity * 32> rows(tree[leaf].size * dims);
            read(tree.rows(leaf), rows.data());
            store(leaf, rows.data(), known_dims);
            if (dims > 32) team.checkpoint();
          },
          [&](NodeId node, NodeId left, NodeId right) { enclose(node, left, right, known_dims); });
    });
  }

  [[nodiscard]] ColumnsView<T> view() const {
    return {nodes_, values_.data(), boxes_.data(), dims_};
  }

  /// Refuses the call if another thread has changed the rows since they were checked and `tree`
  /// was built on them. Boxes would then prune nothing, and a search would seem to hang. The values
  /// must be the tree's first coordinates, or a rounding of them that keeps their order.
  void check_fit(const Tree& tree) const {
    const auto is_clean = [&](const Tree::Split& split) {
      const T* left = &boxes_[tree[split.node].children * dims_ * 2];
      const T* right = left + (2 * dims_);
      return split.axis >= dims_ || left[dims_ + split.axis] <= right[split.axis];
    };
    if (!std::ranges::all_of(tree.top_splits(), is_clean)) refuse_changed_input();
  }

 private:
  [[nodiscard]] T* box(NodeId node) { return &boxes_[node * dims_ * 2]; }

  template <class Dims>
  void store(NodeId leaf, const T* rows, Dims dims) {
    const std::size_t size = nodes_[leaf].size;
    T* column = &values_[nodes_[leaf].first * dims_];
    for (std::size_t axis = 0; axis < dims; ++axis, column += size) {
      for (std::size_t slot = 0; slot < size; ++slot) column[slot] = rows[(slot * dims) + axis];
    }
    Scratch<T, 2 * 32> corners(2 * dims);
    T* low = corners.data();
    T* high = low + dims;
    for (std::size_t axis = 0; axis < dims; ++axis) low[axis] = high[axis] = rows[axis];
    for (const T* row = rows + dims; row < rows + (size * dims); row += dims) {
      for (std::size_t axis = 0; axis < dims; ++axis) {
        low[axis] = smaller(low[axis], row[axis]);
        high[axis] = larger(high[axis], row[axis]);
      }
    }
    std::copy_n(low, 2 * dims, box(leaf));
  }

  template <class Dims>
  void enclose(NodeId node, NodeId left, NodeId right, Dims dims) {
    for (std::size_t axis = 0; axis < dims; ++axis) {
      box(node)[axis] = smaller(box(left)[axis], box(right)[axis]);
      box(node)[dims + axis] = larger(box(left)[dims + axis], box(right)[dims + axis]);
    }
  }

  const Node* nodes_ = nullptr;
  std::size_t dims_ = 0;
  Buffer<T> values_;
  Buffer<T> boxes_;
};

}  // namespace dbscan::detail
