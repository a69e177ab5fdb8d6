// Counts the clusters at every level of a sweep. Levels go in stages. A stage lists the pairs
// within its top level that the levels below it have not joined, and enters each at its own level.
// Where that would be too many pairs, a stage is one level, and plain expansion does it.

#include "eps/joins.hpp"

#include <array>
#include <cmath>

#include "eps/merge_forest.hpp"
#include "passes/clusters.hpp"
#include "search/search.hpp"

namespace dbscan::detail {
namespace {

/// The levels [bottom, top], and the points that are core at the top, by their clusters below it.
struct Stage {
  Stage(const Ruler& ruler, const Levels& levels, MergeForest& forest, Level first, Level last,
        Team& team)
      : bottom(first),
        top(last),
        neighbours(ruler.index(), ruler.index(), levels.reaches[top], team),
        clusters(ruler.index().tree, core_at(ruler.index().tree, levels, top, team), team,
                 [&](NodeId leaf, Mask slots, ClusterId* out) {
                   ClusterRange range;
                   for_slots(slots, [&](unsigned slot) {
                     const Position position = ruler.index().tree[leaf].first + slot;
                     out[slot] = bottom > 0 ? forest.root(position, bottom - 1) : position;
                     range.take({out[slot], out[slot]});
                   });
                   return range;
                 }) {}

  static Buffer<Mask> core_at(const Tree& tree, const Levels& levels, Level level, Team& team) {
    Buffer<Mask> core(tree.node_count());
    tree.for_leaves(team, [&](NodeId leaf) {
      const Level* from = &levels.core[tree[leaf].first];
      Mask slots = 0;
      for (Position slot = tree[leaf].size; slot-- > 0;)
        slots = (2 * slots) + (from[slot] <= level ? 1 : 0);
      core[leaf] = slots;
    });
    return core;
  }

  Level bottom;
  Level top;
  Neighbours neighbours;
  Clusters clusters;
};

/// Calls `take(a, b, sum)` once for each pair of a stage that may be in reach, is in two clusters,
/// and has its first point in one leaf. `take` returns whether to go on.
template <class Take>
class ForeignPairs : Search<ForeignPairs<Take>> {
  using Base = Search<ForeignPairs>;
  friend Base;

 public:
  ForeignPairs(const Stage& stage, Origin& origin, bool with_sums, const Take& take)
      : Base(origin), clusters_(stage.clusters), take_(take), rows_(clusters_.core[origin.leaf]) {
    if (with_sums) this->tile_.sums = sums_;
  }

  void run() {
    if (rows_ == 0) return;
    // The leaf's main cluster, by a majority vote.
    int lead = 0;
    for_slots(rows_, [&](unsigned row) {
      if (lead == 0) main_ = clusters_.of[this->first_ + row];
      lead += clusters_.of[this->first_ + row] == main_ ? 1 : -1;
    });
    strays_ = outside_main(this->leaf_);
    list(this->leaf_, strays_, this->leaf_, rows_);
    this->search_later(rows_, this->leaf_);
  }

 private:
  [[nodiscard]] Mask outside_main(NodeId leaf) const {
    const ClusterId* numbers = &clusters_.of[this->targets_[leaf].first];
    return slots_where(clusters_.core[leaf], [&](unsigned slot) { return numbers[slot] != main_; });
  }

  [[nodiscard]] Mask wanted(NodeId node) const {
    const ClusterRange range = clusters_.in[node];
    if (range.lowest == no_cluster) return 0;
    return rows_ & (range.lowest == main_ && range.highest == main_ ? strays_ : ~Mask{0});
  }

  static Mask engulf(NodeId /*node*/, Mask /*rows*/) { return 0; }

  void meet(NodeId other, Mask rows) {
    const Mask held = rows & ~strays_;
    if (const Mask theirs = held != 0 ? outside_main(other) : 0; count(theirs) < count(held)) {
      list(other, theirs, this->leaf_, held);
      rows &= strays_;
    }
    list(this->leaf_, rows, other, clusters_.core[other]);
  }

  void list(NodeId leaf, Mask rows, NodeId other, Mask columns) {
    this->neighbours_.compare(leaf, rows, other, columns, this->tile_);
    for_slots(this->tile_.hit, [&](unsigned row) {
      const Position a = this->targets_[leaf].first + row;
      const Mask repeats = leaf == other ? rows & (bit(row) - 1) : 0;
      for_slots(this->tile_.near[row] & ~repeats, [&](unsigned column) {
        const Position b = this->targets_[other].first + column;
        if (clusters_.of[a] != clusters_.of[b] && !take_(a, b, sums_[row][column])) rows_ = 0;
      });
    });
  }

  const Clusters& clusters_;
  const Take& take_;
  Mask rows_;
  Mask strays_ = 0;
  ClusterId main_ = 0;
  RowSums sums_[leaf_capacity];
};

class Joiner {
 public:
  Joiner(const Ruler& ruler, const Levels& levels, Team& team)
      : ruler_(ruler),
        index_(ruler.index()),
        levels_(levels),
        team_(team),
        forest_(index_.tree.size(), team) {
    for (const double reading : levels.readings) lengths_.push_back(ruler.length_for(reading));
  }

  /// Does the levels from `bottom`, at most `width` of them. Returns how many it did.
  Level advance(Level bottom, Level width, double start, double end) {
    const auto progress = [&](Level done) {
      return std::lerp(start, end, static_cast<double>(done) / levels_.size());
    };
    for (; width > 1; width /= 2) {
      const Stage stage(ruler_, levels_, forest_, bottom, bottom + width - 1, team_);
      if (!is_worth_listing(stage)) continue;
      team_.next_loop_ends_at(progress(bottom + width));
      list(stage);
      return width;
    }
    expand(bottom, progress(bottom + 1));
    return 1;
  }

  [[nodiscard]] std::vector<std::int64_t> joins() const {
    return count_up_to(levels_.size(), index_.tree.size(), team_,
                       [&](std::size_t i) { return forest_.level(i); });
  }

 private:
  /// Whether a trial on a few leaves finds few enough pairs to beat expanding each level.
  [[nodiscard]] bool is_worth_listing(const Stage& stage) const {
    const auto n = static_cast<double>(index_.tree.size());
    const double pairs_per_level =
        n * (index_.sketches ? 4 + (n / 2000) : static_cast<double>(index_.data.dims()) / 8);
    constexpr std::size_t stride = 48;
    const auto leaves = index_.tree.leaves();
    const std::size_t trials = (leaves.size() + stride - 1) / stride;
    const auto allowed =
        static_cast<std::size_t>(pairs_per_level * (stage.top - stage.bottom + 1) *
                                 static_cast<double>(trials) / static_cast<double>(leaves.size()));
    std::atomic<std::size_t> total = 0;
    team_.for_each(trials, 4, [&](std::size_t i) {
      const std::size_t before = total;
      std::size_t found = 0;
      const auto tally = [&](Position, Position, const double&) {
        return before + ++found <= allowed;
      };
      Origin origin(stage.neighbours, team_, leaves[((2 * i) + 1) * leaves.size() / (2 * trials)]);
      if (before <= allowed) ForeignPairs(stage, origin, false, tally).run();
      total += found;
    });
    return total <= allowed;
  }

  void list(const Stage& stage) {
    search_backwards(stage.neighbours, team_, [&](Origin& origin) {
      // Most pairs join the same two clusters as a recent pair did, and no sooner.
      struct Recent {
        std::uint64_t clusters = 0;
        Level level = 0;
      };
      std::array<Recent, 128> recents{};
      const auto enter = [&](Position a, Position b, const double& sum) {
        const ClusterId x = stage.clusters.of[a];
        const ClusterId y = stage.clusters.of[b];
        const std::uint64_t clusters = (std::uint64_t{x} << 32U) | y;
        Recent& recent = recents[((x * 64) + x + y) % recents.size()];
        const Level known = recent.clusters == clusters ? recent.level : stage.top + 1;
        Level level = std::max({levels_.core[a], levels_.core[b], stage.bottom});
        if (level < known) level = level_of(stage, a, b, sum, level);
        if (level < known) {
          forest_.join(x, y, level);
          recent = {clusters, level};
        }
        return true;
      };
      ForeignPairs(stage, origin, ruler_.reads_sums(), enter).run();
    });
  }

  /// The first level, from `level` up, that joins a pair by this pair or by others.
  Level level_of(const Stage& stage, Position a, Position b, const double& sum, Level level) {
    if (ruler_.reads_sums()) return std::max(level, levels_.of(sum));
    const auto is_news = [&] {
      return level <= stage.top && forest_.root(a, level) != forest_.root(b, level);
    };
    if (!is_news()) return level;
    for (const double length = ruler_.least_length(a, b);
         level <= stage.top && lengths_[level] < length;)
      ++level;
    if (!is_news()) return level;
    return std::max(level, levels_.of(stage.neighbours.distance(a, b, levels_.reaches[stage.top])));
  }

  void expand(Level level, double end) {
    const Tree& tree = index_.tree;
    const Buffer<Mask> core = Stage::core_at(tree, levels_, level, team_);
    const Neighbours neighbours(index_, index_, levels_.reaches[level], team_);
    team_.next_loop_ends_at(end);
    Expansion expansion = expand_clusters(neighbours, core, team_);
    tree.for_leaves(team_, [&](NodeId leaf) {
      const Bond& bond = expansion.bonds[leaf];
      for_slots(core[leaf], [&](unsigned slot) {
        const Position position = tree[leaf].first + slot;
        // A point that was linked at a lower level is joined through its root.
        if (forest_.level(position) < level) return;
        const bool stray = (bond.strays & bit(slot)) != 0;
        forest_.join(position, expansion.sets.root(stray ? position : bond.anchor), level);
      });
    });
  }

  const Ruler& ruler_;
  const Index& index_;
  const Levels& levels_;
  Team& team_;
  MergeForest forest_;
  std::vector<double> lengths_;  // For each level, a length that no pair within it exceeds.
};

}  // namespace

std::vector<std::int64_t> count_joins(const Ruler& ruler, const Levels& levels, double start,
                                      double end, Team& team) {
  Joiner joiner(ruler, levels, team);
  for (Level done = 0, width = levels.size(); done < levels.size();) {
    width = joiner.advance(done, std::min(width, levels.size() - done), start, end);
    done += width;
    width *= 4;
  }
  return joiner.joins();
}

}  // namespace dbscan::detail
