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

  /// `read(rows, out)` writes the coordinates of adjacent rows of one leaf, row after row.
  template <class Read>
  Columns(const Tree& tree, std::size_t dims, Team& team, const Read& read)
      : nodes_(tree.nodes()),
        dims_(dims),
        values_((tree.size() * dims) + leaf_capacity),
        boxes_(tree.node_count() * 2 * dims) {
    std::fill_n(&values_[tree.size() * dims], leaf_capacity, T{});
    const std::size_t batch = std::max<std::size_t>(batch_bytes / (dims * sizeof(T)), 1);
    with_dims(dims, [&](auto known_dims) {
      tree.bottom_up(
          team,
          [&](NodeId leaf) {
            const std::span<const Row> rows = tree.rows(leaf);
            Scratch<T, leaf_capacity * 32> values(std::min(batch, rows.size()) * dims);
            for (std::size_t first = 0; first < rows.size(); first += batch) {
              const auto some = rows.subspan(first, std::min(batch, rows.size() - first));
              read(some, values.data());
              store(leaf, first, some.size(), values.data(), known_dims);
              if (dims > 32) team.checkpoint();
            }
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
  /// A leaf of very wide rows is read in batches, so that a thread needs little working space.
  static constexpr std::size_t batch_bytes = std::size_t{2} << 20U;

  [[nodiscard]] T* box(NodeId node) { return &boxes_[node * dims_ * 2]; }

  /// Stores `size` rows of a leaf, from the slot `first` on, and makes its box take them in.
  template <class Dims>
  void store(NodeId leaf, std::size_t first, std::size_t size, const T* rows, Dims dims) {
    const Node node = nodes_[leaf];
    T* column = &values_[(node.first * dims_) + first];
    for (std::size_t axis = 0; axis < dims; ++axis, column += node.size) {
      for (std::size_t slot = 0; slot < size; ++slot) column[slot] = rows[(slot * dims) + axis];
    }
    Scratch<T, 2 * 32> corners(2 * dims);
    T* low = corners.data();
    T* high = low + dims;
    std::copy_n(first == 0 ? rows : box(leaf), dims, low);
    std::copy_n(first == 0 ? rows : box(leaf) + dims, dims, high);
    for (const T* row = rows; row < rows + (size * dims); row += dims) {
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
