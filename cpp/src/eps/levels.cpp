#include "eps/levels.hpp"

#include "eps/core_readings.hpp"
#include "eps/shrinking_search.hpp"
#include "passes/core_points.hpp"

namespace dbscan::detail {
namespace {

/// Finds the level from which each row of a leaf has a core point within reach.
class FirstCore {
 public:
  FirstCore(const Tree& tree, const Levels& levels, Level* out)
      : tree_(tree), levels_(levels), out_(out) {}

  [[nodiscard]] Mask columns(NodeId node) const {
    return tree_.is_leaf(node) ? tree_.slots(node) : 1;
  }
  [[nodiscard]] double bound(unsigned row) const {
    return out_[row] > 0 ? levels_.readings[out_[row] - 1] : -1;
  }

  void take(unsigned row, Position first, Mask columns, const double* readings) {
    double best = HUGE_VAL;
    for_slots(columns, [&](unsigned column) {
      const Level level = levels_.core[first + column];
      best = smaller(best, larger(readings[column],
                                  level < levels_.size() ? levels_.readings[level] : HUGE_VAL));
    });
    if (best < HUGE_VAL) out_[row] = std::min(out_[row], levels_.of(best));
  }

 private:
  const Tree& tree_;
  const Levels& levels_;
  Level* out_;
};

}  // namespace

Levels::Levels(const Ruler& ruler, std::vector<double> values, std::int64_t min_pts, double end,
               Team& team)
    : reaches(std::move(values)), core(ruler.index().tree.size()) {
  for (const double reach : reaches)
    readings.push_back(std::min(ruler.reading_of(reach), std::numeric_limits<double>::max()));
  while (cell_of(readings.back()) >= 2048) ++cell_shift_;
  cells_.resize(cell_of(readings.back()) + 2);
  for (const double reading : readings) ++cells_[cell_of(reading) + 1];
  std::partial_sum(cells_.begin(), cells_.end(), cells_.begin());

  // Counting is far cheaper than ranking, and settles the points that are core from the start.
  const Index& index = ruler.index();
  team.next_loop_ends_at(end / 2);
  const Buffer<Mask> always =
      index.sketches
          ? Buffer<Mask>()
          : find_core_points(Neighbours(index, index, reaches[0], team), min_pts, team).core;
  const Buffer<double> found =
      core_readings(ruler, min_pts, readings.back(), always.data(), end, team);
  team.for_each(ruler.index().tree.size(), 16384, [&](std::size_t i) { core[i] = of(found[i]); });
}

// A point need only look below the level at which it is core itself.
std::vector<std::int64_t> count_clustered(const Ruler& ruler, const Levels& levels, double end,
                                          Team& team) {
  const Tree& tree = ruler.index().tree;
  Buffer<Level> clustered(tree.size());
  team.next_loop_ends_at(end);
  tree.for_leaf_runs(
      team,
      [&](std::span<const NodeId> leaves) {
        Neighbours neighbours(ruler.index());
        Origin origin(neighbours, team);
        for (const NodeId leaf : leaves) {
          Level* out = &clustered[tree[leaf].first];
          std::copy_n(&levels.core[tree[leaf].first], tree[leaf].size, out);
          FirstCore collector(tree, levels, out);
          origin.leaf = leaf;
          ShrinkingSearch(ruler, neighbours, origin, collector).run(tree.slots(leaf));
        }
      },
      shortest_run(ruler.index()));
  return count_up_to(levels.size(), tree.size(), team, [&](std::size_t i) { return clustered[i]; });
}

}  // namespace dbscan::detail
