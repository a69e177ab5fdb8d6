#pragma once

#include <atomic>
#include <cstddef>
#include <dbscan/hierarchy.hpp>
#include <optional>
#include <span>
#include <thread>

#include "base/buffer.hpp"
#include "base/union_find.hpp"
#include "hierarchy/edge_rank.hpp"
#include "parallel/compact.hpp"
#include "tree/node_labels.hpp"

// The part of Boruvka's algorithm that is the same for every kind of row. In each round, components
// find their lightest outgoing edges, and all those edges join the forest. A component may sit a
// round out.

namespace dbscan::detail {

/// An edge from one component to the component `other`.
struct OutgoingEdge {
  Rank rank;
  EdgeRows rows;
  Label other;
};

/// For each component, the lightest outgoing edge that has been offered in this round. Threads may
/// use it at once.
class LightestEdges {
 public:
  LightestEdges(std::size_t components, Team& team) : entries_(components) {
    team.for_each(components, 1U << 14U, [&](std::size_t i) { std::construct_at(&entries_[i]); });
  }

  /// It is `no_rank` until an edge has been offered, and it only ever falls.
  [[nodiscard]] Rank rank(Label component) const {
    return entries_[component].rank.load(std::memory_order_relaxed);
  }

  void offer(Label component, const OutgoingEdge& edge) {
    Entry& entry = entries_[component];
    if (!entry.is_beaten_by(edge)) return;
    while (entry.is_locked.exchange(true, std::memory_order_acquire)) std::this_thread::yield();
    if (entry.is_beaten_by(edge)) {
      entry.other = edge.other;
      entry.rows.store(edge.rows, std::memory_order_relaxed);
      entry.rank.store(edge.rank, std::memory_order_release);
    }
    entry.is_locked.store(false, std::memory_order_release);
  }

  /// Call this only when all offers have been made.
  [[nodiscard]] std::optional<OutgoingEdge> edge(Label component) const {
    const Entry& entry = entries_[component];
    if (rank(component) == no_rank) return std::nullopt;
    return OutgoingEdge{rank(component), entry.rows.load(std::memory_order_relaxed), entry.other};
  }

 private:
  struct Entry {
    /// Without the lock this may wrongly say yes, but never wrongly no. The rows are written before
    /// the rank, so they belong to the edge whose rank was read or to a lighter one.
    [[nodiscard]] bool is_beaten_by(const OutgoingEdge& edge) const {
      const Rank held = rank.load(std::memory_order_acquire);
      return edge.rank < held ||
             (edge.rank == held && edge.rows < rows.load(std::memory_order_relaxed));
    }

    std::atomic<Rank> rank = no_rank;
    std::atomic<EdgeRows> rows = 0;
    Label other = no_label;
    std::atomic<bool> is_locked = false;
  };

  Buffer<Entry> entries_;
};

/// The edges that have been chosen so far. The components that they make are numbered from 0, and
/// at first each point is a component of its own.
class Forest {
 public:
  explicit Forest(std::size_t points) : points_(points), components_(points), edges_(points) {}

  [[nodiscard]] std::size_t components() const { return components_; }

  /// In no particular order. Their weights are the keys that their ranks were made from.
  [[nodiscard]] std::span<Edge> edges() { return {edges_.data(), points_ - components_}; }

  /// Ends a round. `edge_of(component)` gives that component's lightest outgoing edge, if it has
  /// chosen one. Returns the new number of each old component.
  template <class EdgeOf>
  Buffer<Label> contract(Team& team, const EdgeOf& edge_of) {
    constexpr std::size_t grain = 1U << 13U;
    UnionFind sets(components_);
    team.for_each(components_, grain, [&](std::size_t i) { sets.start(static_cast<Label>(i)); });

    // The edges form no cycle, so a join fails only when both ends have chosen the same edge.
    const auto joins = [&](std::size_t i) {
      const std::optional<OutgoingEdge> edge = edge_of(static_cast<Label>(i));
      return edge && sets.join(static_cast<Label>(i), edge->other);
    };
    Edge* added = edges_.data() + (points_ - components_);
    compact(components_, team, joins, [&](std::size_t i, std::size_t number) {
      const OutgoingEdge edge = *edge_of(static_cast<Label>(i));
      added[number] = {static_cast<Row>(edge.rows >> 32U), static_cast<Row>(edge.rows),
                       weight_of(edge.rank)};
    });

    Buffer<Label> numbers(components_);
    const auto is_root = [&](std::size_t i) { return sets.is_root(static_cast<Label>(i)); };
    const std::size_t roots = compact(components_, team, is_root, [&](std::size_t i, auto number) {
      numbers[i] = static_cast<Label>(number);
    });
    team.for_each(components_, grain, [&](std::size_t i) {
      if (!is_root(i)) numbers[i] = numbers[sets.root(static_cast<Label>(i))];
    });
    components_ = roots;
    return numbers;
  }

 private:
  std::size_t points_;
  std::size_t components_;
  Buffer<Edge> edges_;
};

}  // namespace dbscan::detail
