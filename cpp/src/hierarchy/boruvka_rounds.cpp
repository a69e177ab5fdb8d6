// Boruvka's rounds on the kd-tree.
//
// The core-distance search has already seen every inner edge: it is in the list of the end with the
// larger core distance, and that distance is its weight. Most edges of the tree are inner ones. So
// a round first offers the listed edges, and a point then searches only if it could have an outer
// edge that is lighter than what its component has been offered.

#include "hierarchy/boruvka_rounds.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "hierarchy/edge_search.hpp"
#include "search/query_leaf.hpp"

namespace dbscan::detail {
namespace {

class Rounds {
 public:
  Rounds(const NearestSearch& search, const double* core, InnerNeighbours inner, double highest,
         Team& team)
      : search_(search),
        tree_(search.targets().tree()),
        team_(team),
        core_(core),
        highest_(outer_rank(std::min(highest, std::numeric_limits<double>::max()))),
        inner_(std::move(inner)),
        known_(tree_.size()),
        have_edges_(tree_.node_count()),
        components_(tree_),
        forest_(tree_.size()) {}

  Forest run() && {
    join_inner_neighbours();
    // The rows of a mass of repeats are not all targets, so none may sit the first searches out.
    for (Label resting = no_label; forest_.components() > 1; resting = largest_component()) {
      const std::size_t before = forest_.components();
      LightestEdges lightest(before, team_);
      offer_known_edges(lightest);
      search_for_edges(lightest, resting);
      renumber(forest_.contract(team_, [&](Label component) {
        return component == resting ? std::nullopt : lightest.edge(component);
      }));
      if (forest_.components() == before) break;
    }
    return std::move(forest_);
  }

 private:
  /// The first round needs no search. No edge of a point is lighter than its own core distance, so
  /// an inner neighbour whose core distance is no larger gives its lightest edge.
  void join_inner_neighbours() {
    tree_.for_leaves(team_, [&](NodeId leaf) {
      have_edges_[leaf] = slots_where(tree_.slots(leaf), [&](unsigned slot) {
        return choose_inner_neighbour(tree_[leaf].first + slot);
      });
    });
    renumber(forest_.contract(team_, [&](Position point) -> std::optional<OutgoingEdge> {
      const Position target = known_.targets[point];
      if (target == no_point) return std::nullopt;
      return OutgoingEdge{inner_rank(core_[point]), rows_of(point, target), target};
    }));
    team_.for_each(tree_.size(), 1U << 14U, [&](std::size_t point) {
      known_.targets[point] = no_point;
      known_.lower_bounds[point] =
          lists_inner_ ? outer_rank(core_[point]) : inner_rank(core_[point]);
    });
  }

  /// Leaves only those edges in a point's list whose weight is the point's own core distance, and
  /// notes the first of them as its target. Returns whether there are any.
  bool choose_inner_neighbour(Position point) {
    if (!inner_.is_known(point) && lists_inner_) lists_inner_ = false;
    const double own = core_[point];
    std::uint64_t first = UINT64_MAX;  // A row, followed by its position.
    for (const Position other :
         inner_.keep_if(point, [&](Position to) { return core_[to] <= own; })) {
      first = std::min(first, (std::uint64_t{tree_.row(other)} << 32U) | other);
    }
    known_.targets[point] = static_cast<Position>(first);
    components_.of[point] = point;
    return known_.targets[point] != no_point;
  }

  /// Points that are never core are left out of the ranges, so searches pass over them.
  void renumber(const Buffer<Label>& numbers) {
    components_.assign(tree_, team_, [&](NodeId leaf, Label* labels) {
      LabelRange range;
      const double* core = core_ + tree_[leaf].first;
      for (std::size_t slot = 0; slot < tree_[leaf].size; ++slot) {
        labels[slot] = numbers[labels[slot]];
        if (core[slot] != HUGE_VAL) range.include(labels[slot]);
      }
      return range;
    });
  }

  void offer_known_edges(LightestEdges& lightest) {
    tree_.for_leaves(team_, [&](NodeId leaf) {
      have_edges_[leaf] = slots_where(have_edges_[leaf], [&](unsigned slot) {
        return offer_edges_of(tree_[leaf].first + slot, lightest);
      });
    });
  }

  /// Forgets the edges that no longer leave the point's component. Returns whether any are left.
  bool offer_edges_of(Position point, LightestEdges& lightest) {
    const Label* labels = components_.of.data();
    const Label own = labels[point];
    const auto offer = [&](Position other, Rank rank) {
      if (rank > lightest.rank(own) && rank > lightest.rank(labels[other])) return;
      const EdgeRows rows = rows_of(point, other);
      lightest.offer(own, {rank, rows, labels[other]});
      lightest.offer(labels[other], {rank, rows, own});
    };

    const auto listed = inner_.keep_if(point, [&](Position other) { return labels[other] != own; });
    for (const Position other : listed) offer(other, inner_rank(core_[point]));
    Position& target = known_.targets[point];
    if (target != no_point && labels[target] == own) target = no_point;
    if (target != no_point) offer(target, known_.lower_bounds[point]);
    return !listed.empty() || target != no_point;
  }

  void search_for_edges(LightestEdges& lightest, Label resting) {
    const Round round{search_.repeats(), core_,       components_, lightest, known_,
                      highest_,          lists_inner_};
    const auto search_run = [&](std::span<const NodeId> leaves) {
      NearestTests tests(search_);
      for (const NodeId leaf : leaves) {
        const Mask rows = slots_where(tree_.slots(leaf), [&](unsigned slot) {
          const Position point = tree_[leaf].first + slot;
          const Label own = components_.of[point];
          return own != resting && known_.targets[point] == no_point &&
                 (known_.lower_bounds[point] <= std::min(lightest.rank(own), highest_));
        });
        if (rows != 0) have_edges_[leaf] |= search_from(leaf, rows, round, tests);
      }
    };
    team_.progress().follow_next_loop(0.3);
    tree_.for_leaf_runs(team_, search_run, shortest_run(search_.targets()));
  }

  /// Rows of one component search together, so that they can pass over all of that component. Where
  /// a leaf has many components, their edges are short, and they may as well share one walk.
  Mask search_from(NodeId leaf, Mask rows, const Round& round, NearestTests& tests) {
    const Label* labels = &components_.of[tree_[leaf].first];
    std::array<Mask, 2> parts{};
    std::size_t part_count = 0;
    for (Mask rest = rows; rest != 0; rest &= ~parts[part_count++]) {
      if (part_count == parts.size())
        return EdgeSearch(round, tests, team_, leaf, no_label).run(rows);
      const Label label = labels[lowest(rest)];
      parts[part_count] = slots_where(rest, [&](unsigned slot) { return labels[slot] == label; });
    }
    Mask found = 0;
    for (const Mask part : std::span(parts.data(), part_count)) {
      found |= EdgeSearch(round, tests, team_, leaf, labels[lowest(part)]).run(part);
    }
    return found;
  }

  /// The most common component in a sample. It has the most points that would search, and it can
  /// sit the round out, because the others will join it or each other.
  [[nodiscard]] Label largest_component() const {
    std::array<Label, 63> sample{};
    for (std::size_t i = 0; i < sample.size(); ++i) {
      sample[i] = components_.of[i * tree_.size() / sample.size()];
    }
    return std::ranges::max(sample, {},
                            [&](Label label) { return std::ranges::count(sample, label); });
  }

  [[nodiscard]] EdgeRows rows_of(Position a, Position b) const {
    return edge_rows(tree_.row(a), tree_.row(b));
  }

  const NearestSearch& search_;
  const Tree& tree_;
  Team& team_;
  const double* core_;
  Rank highest_;
  InnerNeighbours inner_;
  std::atomic<bool> lists_inner_ = true;  // Whether every point's list is complete.
  PointEdges known_;
  Buffer<Mask> have_edges_;  // By leaf, the points that have a listed or a found outgoing edge.
  NodeLabels components_;
  Forest forest_;
};

}  // namespace

Forest spanning_forest(const NearestSearch& search, const double* core, InnerNeighbours inner,
                       double highest, Team& team) {
  return Rounds(search, core, std::move(inner), highest, team).run();
}

}  // namespace dbscan::detail
