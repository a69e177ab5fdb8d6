#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <dbscan/select.hpp>
#include <numeric>
#include <utility>
#include <vector>

namespace dbscan::detail {

/// The children of each cluster of a condensed tree, as linked lists.
class Children {
 public:
  explicit Children(const std::vector<CondensedCluster>& clusters)
      : first_(clusters.size(), no_cluster), next_(clusters.size()) {
    for (std::uint32_t i = 0; i < clusters.size(); ++i) {
      if (clusters[i].parent != no_cluster) next_[i] = std::exchange(first_[clusters[i].parent], i);
    }
  }

  [[nodiscard]] bool is_leaf(std::size_t cluster) const { return first_[cluster] == no_cluster; }

  /// The sum of `value(child)`. The order of the children depends on that of the rows, so the
  /// values are added from the smallest up.
  template <class Value>
  double sum(std::size_t cluster, const Value& value) {
    values_.clear();
    for (std::uint32_t child = first_[cluster]; child != no_cluster; child = next_[child])
      values_.push_back(value(child));
    if (values_.size() > 2) std::ranges::sort(values_);
    return std::accumulate(values_.begin(), values_.end(), 0.0);
  }

 private:
  std::vector<std::uint32_t> first_;
  std::vector<std::uint32_t> next_;
  std::vector<double> values_;
};

}  // namespace dbscan::detail
