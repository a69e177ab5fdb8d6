#pragma once

#include <array>
#include <dbscan/options.hpp>
#include <optional>

#include "dbscan/border_candidates.hpp"
#include "dbscan/clusters.hpp"
#include "search/nearest_search.hpp"
#include "search/query_leaf.hpp"

namespace dbscan::detail {

using LeafLabels = std::array<Label, leaf_capacity>;

/// Finds the clusters that border points join. Threads may use it at once.
class BorderRule {
 public:
  /// `repeats` are those of the targets. Only `Border::nearest` needs them.
  BorderRule(Border rule, const Neighbours& neighbours, const Clusters& clusters,
             const std::optional<Repeats>& repeats);

  /// The cluster that each candidate of a leaf is a border point of. The other slots get
  /// `no_label`.
  [[nodiscard]] LeafLabels clusters_of(QueryLeaf& query, const BorderCandidates& candidates) const;

  /// The repeats of `targets`, if `rule` needs them.
  static std::optional<Repeats> repeats_for(Border rule, const Index& targets, Team& team);

 private:
  Border rule_;
  const Clusters& clusters_;
  std::optional<NearestSearch> nearest_;
};

}  // namespace dbscan::detail
