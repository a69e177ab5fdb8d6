#pragma once

#include <algorithm>
#include <cmath>

#include "search/nearest_walk.hpp"
#include "search/query_leaf.hpp"

namespace dbscan::detail {

/// A point is in a cluster once it is core, or once some neighbour is. This finds the lowest key at
/// which that holds for the points of one leaf.
class BorderDistanceSearch : public NearestWalk<BorderDistanceSearch> {
  friend NearestWalk;

 public:
  BorderDistanceSearch(NearestTests& tests, Team& team, NodeId leaf, const double* core,
                       double highest, double* keys)
      : NearestWalk(tests, team, leaf), core_(core), highest_(highest), keys_(keys + first_) {
    std::copy_n(core + first_, targets_[leaf].size, keys_);
    search(targets_.slots(leaf));
  }

 private:
  /// Repeats have the same core distance, except that the cosine's zero rows may differ below the
  /// distance at which they have any neighbours. So one of them speaks for all.
  [[nodiscard]] Mask candidates(NodeId node) const { return search_.repeats().distinct(node); }

  [[nodiscard]] double bound(unsigned row) const {
    return std::min(just_below(keys_[row]), highest_);
  }

  void collect(unsigned row, NodeId other, Mask columns) {
    const double* core = core_ + targets_[other].first;
    const auto is_core_sooner = [&](unsigned column, double /*least_key*/ = 0) {
      return core[column] < keys_[row];
    };
    measure_each(row, other, slots_where(columns, is_core_sooner), is_core_sooner,
                 [&](unsigned column, double key) {
                   keys_[row] = std::min(keys_[row], std::max(key, core[column]));
                 });
  }

  const double* core_;
  double highest_;
  double* keys_;
};

/// For each position, the lowest key at which it is in a cluster. One above `highest` may be given
/// as infinity. `core` has the keys of the core distances.
inline Buffer<double> border_distance_keys(const NearestSearch& search, const double* core,
                                           double highest, Team& team) {
  const Index& index = search.targets();
  Buffer<double> keys(index.tree().size());
  const auto search_run = [&](std::span<const NodeId> leaves) {
    NearestTests tests(search);
    for (const NodeId leaf : leaves) {
      const BorderDistanceSearch done(tests, team, leaf, core, highest, keys.data());
    }
  };
  team.progress().follow_next_loop();
  index.tree().for_leaf_runs(team, search_run, shortest_run(index));
  return keys;
}

}  // namespace dbscan::detail
