#include "dbscan/borders.hpp"

#include <algorithm>

#include "search/closest.hpp"
#include "search/range_walk.hpp"

namespace dbscan::detail {
namespace {

/// Finds the lowest cluster that each row touches, and on request whether it touches another too.
class LowestCluster : public RangeWalk<LowestCluster> {
  friend Walk;

 public:
  LowestCluster(QueryLeaf& query, const Clusters& clusters, bool find_contested)
      : RangeWalk(query), clusters_(clusters), find_contested_(find_contested) {
    lowest.fill(no_label);
  }

  void run(const BorderCandidates& candidates) {
    if (candidates.bins != nullptr) {
      rows_by_bin_.emplace();
      for_slots(candidates.rows, [&](unsigned row) {
        for_slots(candidates.bins[row], [&](unsigned bin) { (*rows_by_bin_)[bin] |= bit(row); });
      });
    }
    if (candidates.nodes[0] == 0) return search_all(candidates.rows);
    for (std::size_t i = 0; i < candidates.nodes.size() && candidates.nodes[i] != 0; ++i) {
      descend(candidates.nodes[i], candidates.rows);
    }
  }

  LeafLabels lowest;
  Mask contested = 0;  // The rows that touch more than one cluster.

 private:
  /// Whether touching clusters in this range could change what is known of a row.
  [[nodiscard]] bool could_matter(unsigned row, const LabelRange& range) const {
    return range.lowest < lowest[row] || (find_contested_ && range.highest > lowest[row]);
  }

  /// Notes that a row has neighbours among the core points of the clusters at both ends of `range`.
  void touch(unsigned row, const LabelRange& range) {
    const bool several =
        !range.is_single() || (lowest[row] != no_label && lowest[row] != range.lowest);
    if (find_contested_ && several) contested |= bit(row);
    lowest[row] = std::min(lowest[row], range.lowest);
    attached_ |= bit(row);
  }

  [[nodiscard]] Mask active_rows(NodeId node) const {
    if (clusters_.labels.in[node].empty()) return 0;
    if (!rows_by_bin_) return ~contested;
    Mask rows = 0;
    for_slots(PositionBins(targets_.size()).of(targets_[node]),
              [&](unsigned bin) { rows |= (*rows_by_bin_)[bin]; });
    return rows & ~contested;
  }

  Mask on_contained(NodeId node, Mask rows) {
    for_slots(rows, [&](unsigned row) { touch(row, clusters_.labels.in[node]); });
    return rows;
  }

  void on_leaf(NodeId other, Mask rows) {
    const LabelRange range = clusters_.labels.in[other];
    rows &= ~slots_where(rows & attached_, [&](unsigned row) { return !could_matter(row, range); });
    compare(rows, other, clusters_.core[other]);
    const Label* labels = &clusters_.labels.of[targets_[other].first];
    for_slots(tile_.hit, [&](unsigned row) {
      for (Mask near = tile_.near[row]; near != 0 && could_matter(row, range);) {
        const unsigned column = pop_lowest(near);
        const LabelRange one{labels[column], labels[column]};
        if (could_matter(row, one) && is_neighbour(row, other, column)) touch(row, one);
      }
    });
  }

  const Clusters& clusters_;
  bool find_contested_;
  Mask attached_ = 0;  // The rows that touch any cluster so far.
  /// For each of the `PositionBins`, the rows with a neighbour in it, if the count recorded that.
  std::optional<std::array<Mask, 64>> rows_by_bin_;
};

}  // namespace

BorderRule::BorderRule(Border rule, const Neighbours& neighbours, const Clusters& clusters,
                       const std::optional<Repeats>& repeats)
    : rule_(rule), clusters_(clusters) {
  DBSCAN_ASSERT(rule != Border::nearest || repeats.has_value());
  if (rule == Border::nearest) {
    nearest_.emplace(neighbours.queries(), neighbours.targets(), *repeats);
  }
}

std::optional<Repeats> BorderRule::repeats_for(Border rule, const Index& targets, Team& team) {
  if (rule != Border::nearest) return std::nullopt;
  return Repeats(targets, team);
}

// Most border points touch one cluster, so only the rest need their nearest core point.
LeafLabels BorderRule::clusters_of(QueryLeaf& query, const BorderCandidates& candidates) const {
  LowestCluster touched(query, clusters_, rule_ == Border::nearest);
  if (rule_ != Border::noise && candidates.rows != 0) touched.run(candidates);
  if (touched.contested == 0) return touched.lowest;

  const Tree& targets = nearest_->targets().tree();
  const auto is_core = [&](NodeId node) {
    if (targets.is_leaf(node)) return clusters_.core[node];
    return clusters_.labels.in[node].empty() ? 0 : all_slots;
  };
  NearestTests tests(*nearest_);
  const ClosestTargets closest(tests, query.team, query.leaf, touched.contested,
                               query.neighbours.radius(), is_core);
  for_slots(touched.contested, [&](unsigned row) {
    if (closest[row].target != no_point) {
      touched.lowest[row] = clusters_.labels.of[closest[row].target];
    }
  });
  return touched.lowest;
}

}  // namespace dbscan::detail
