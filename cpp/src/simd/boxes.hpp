#pragma once

#include "base/prefetch.hpp"
#include "simd/axes.hpp"

namespace dbscan::detail {
namespace {

/// The reduced distances between whole boxes, for a `NormFilter`.
template <class T, Norm N, std::size_t Dims, class Axes>
class BoxDistances {
 public:
  explicit BoxDistances(const NormFilterSpec<T>& spec) : dims_(spec.targets.dims), axes_(spec) {}

  [[nodiscard]] std::size_t dims() const { return Dims == any_dims ? dims_ : Dims; }

  [[nodiscard]] const T* of(const ColumnsView<T>& columns, NodeId node) const {
    return columns.boxes + (node * dims() * 2);
  }

  template <class V = T>
  [[nodiscard]] Interval<V> side(const T* box, std::size_t axis) const {
    return {V(box[axis]), V(box[dims() + axis])};
  }

  /// The least reduced distance between a point of `a` and a point of `b`.
  [[nodiscard]] T min_distance(const T* a, const T* b) const {
    return sum(
        [&](std::size_t axis) { return axes_.min_difference(side(a, axis), side(b, axis), axis); });
  }

  [[nodiscard]] T max_distance(const T* a, const T* b) const {
    return sum(
        [&](std::size_t axis) { return axes_.max_difference(side(a, axis), side(b, axis), axis); });
  }

  /// Whether a point at the middle of `box` would have all of it within `limit`.
  [[nodiscard]] bool could_fit(const T* box, T limit) const {
    T total = 0;
    for (std::size_t axis = 0; axis < dims() && (Dims != any_dims || total <= limit); ++axis) {
      total = add_axis<N>(total, axes_.between((box[dims() + axis] - box[axis]) / 2, T{0}, axis));
    }
    return total <= limit;
  }

  /// As in `BoxFilter`, for the query box `own`. It leaves out the nodes that are `excluded`.
  template <class Excluded>
  bool collect_candidates(const T* own, const ColumnsView<T>& targets, T limit,
                          const Excluded& excluded, CandidateNodes& candidates) const {
    NodeId pending[max_tree_depth + 1];
    pending[0] = 0;
    candidates.size = 0;
    for (std::size_t left = 1; left > 0;) {
      const NodeId id = pending[--left];
      const T* box = of(targets, id);
      if (min_distance(own, box) > limit || excluded(id)) continue;
      const Node& node = targets.nodes[id];
      if (node.children != 0 && !could_fit(box, limit)) {
        DBSCAN_ASSERT(left + 2 <= max_tree_depth + 1);
        pending[left++] = node.children + 1;
        pending[left++] = node.children;
        continue;
      }
      if (candidates.size == CandidateNodes::capacity) return false;
      for (std::size_t i = 0; i < 2 * Dims; ++i) corners(candidates, i)[candidates.size] = box[i];
      candidates.nodes[candidates.size++] = id;
      // Without this, the searches would wait for memory at each new leaf in turn.
      for (std::size_t i = 0; node.children == 0 && i < node.size * Dims;
           i += cache_line / sizeof(T)) {
        prefetch(targets.values + (node.first * Dims) + i);
      }
    }
    return true;
  }

  /// As in `BoxFilter`, for the query box `own`.
  std::size_t shortlist(const T* own, T limit, const CandidateNodes& candidates,
                        NodeId* out) const {
    using V = Vec<T>;
    const NodeId* const start = out;
    for (std::size_t first = 0; first < candidates.size; first += leaf_capacity) {
      const std::size_t size = smaller(candidates.size - first, leaf_capacity);
      Mask reached = 0;
      for (std::size_t i = 0; i < size; i += V::size) {
        const V sums = sum<V>([&](std::size_t axis) {
          const Interval<V> sides{V::load_unaligned(corners(candidates, axis) + first + i),
                                  V::load_unaligned(corners(candidates, Dims + axis) + first + i)};
          return axes_.min_difference(side<V>(own, axis), sides, axis);
        });
        reached |= (sums <= V(limit)).mask() << i;
      }
      for_slots(reached & first_slots(size),
                [&](unsigned i) { *out++ = candidates.nodes[first + i]; });
    }
    return static_cast<std::size_t>(out - start);
  }

 private:
  template <class V = T, class Difference>
  [[nodiscard]] V sum(const Difference& along) const {
    V total(0);
    for (std::size_t axis = 0; axis < dims(); ++axis) total = add_axis<N>(total, along(axis));
    return total;
  }

  /// The array that holds the i-th coordinate of each candidate's box.
  template <class Candidates>
  static auto* corners(Candidates& candidates, std::size_t i) {
    if constexpr (std::is_same_v<T, float>) {
      return candidates.float32[i];
    } else {
      return candidates.float64[i];
    }
  }

  std::size_t dims_;
  Axes axes_;
};

}  // namespace
}  // namespace dbscan::detail
