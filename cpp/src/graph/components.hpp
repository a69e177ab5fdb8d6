#pragma once

#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <dbscan/cluster.hpp>
#include <optional>

#include "base/union_find.hpp"
#include "dbscan/clusters.hpp"
#include "graph/expansion.hpp"
#include "parallel/team.hpp"

namespace dbscan::detail {

/// Gives the result of `Expansion` with all clusters growing at once, if the edges allow that.
///
/// Two sets of core rows are joined only along an edge that runs both ways, so each row of a set
/// reaches all the others. If no edge is then left between two sets, the sets are the clusters,
/// whichever row the expansion starts from. Symmetric distances always pass that test.
template <class Edges>
class Components {
 public:
  Components(const Edges& edges, const std::uint8_t* core, Border border, Team& team)
      : edges_(edges),
        core_(core),
        border_(border),
        team_(team),
        sets_(edges.size()),
        needs_second_look_(edges.size()),
        lowest_bids_(border == Border::nearest ? edges.size() : 0),
        owners_(edges.size()) {
    team.for_each(edges.size(), grain, [&](std::size_t row) {
      sets_.start(static_cast<Row>(row));
      owners_[row].store(no_point, relaxed);
      if (border == Border::nearest) lowest_bids_[row].store(HUGE_VAL, relaxed);
    });
  }

  /// Returns the number of clusters, or nothing if an edge that runs one way could matter.
  std::optional<std::size_t> run(std::int64_t* labels) {
    team_.progress().follow_next_loop(0.7);
    team_.for_each(edges_.size(), edges_.grain(), [&](std::size_t row) {
      if (core_[row] != 0 && !is_directed_.load(relaxed)) join_neighbours(static_cast<Row>(row));
    });
    if (is_directed_) return std::nullopt;
    Numbering numbering(edges_.size());
    team_.for_each(edges_.size(), edges_.grain(), [&](std::size_t i) {
      const auto row = static_cast<Row>(i);
      if (core_[row] == 0) return;
      if (sets_.is_root(row)) numbering.mark(row);
      if (needs_second_look_[row]) claim_borders(row);
    });
    if (is_directed_) return std::nullopt;

    numbering.assign_numbers();
    team_.for_each(edges_.size(), grain, [&](std::size_t row) {
      const Row root =
          core_[row] != 0 ? sets_.root(static_cast<Row>(row)) : owners_[row].load(relaxed);
      labels[row] = root == no_point ? noise : numbering.number(root);
    });
    return numbering.size();
  }

 private:
  static constexpr std::size_t grain = 16384;
  static constexpr auto relaxed = std::memory_order_relaxed;

  template <class T>
  static void lower(std::atomic<T>& held, T offered) {
    for (T seen = held.load(relaxed);
         offered < seen && !held.compare_exchange_weak(seen, offered, relaxed);)
      continue;
  }

  void join_neighbours(Row row) {
    bool look_again = false;
    Row root = sets_.root(row);
    edges_.for_each_neighbour(row, [&](std::size_t column, double distance) {
      const auto other = static_cast<Row>(column);
      if (core_[other] == 0) {
        look_again |= border_ != Border::noise;
        if (border_ == Border::nearest) lower(lowest_bids_[other], border_bid(border_, distance));
      } else if (sets_.root(other) == root) {
        return;
      } else if (edges_.length(other) > (4 * edges_.length(row)) + 64) {
        // To search a far longer row costs too much, so that one makes the join.
        look_again = true;
      } else if (edges_.lists(other, row)) {
        sets_.join(root, other);
        root = sets_.root(root);
      } else {
        look_again = true;
        if (one_way_edges_.fetch_add(1, relaxed) > edges_.size() / 64)
          is_directed_.store(true, relaxed);
      }
    });
    needs_second_look_[row] = look_again;
  }

  /// Clusters are numbered in the order of their roots, so the lowest root wins a tie.
  void claim_borders(Row row) {
    const Row root = sets_.root(row);
    edges_.for_each_neighbour(row, [&](std::size_t other, double distance) {
      if (core_[other] != 0) {
        if (sets_.root(static_cast<Row>(other)) != root) is_directed_.store(true, relaxed);
      } else if (border_ == Border::first ||
                 (border_ == Border::nearest &&
                  border_bid(border_, distance) == lowest_bids_[other].load(relaxed))) {
        lower(owners_[other], root);
      }
    });
  }

  const Edges& edges_;
  const std::uint8_t* core_;
  Border border_;
  Team& team_;
  UnionFind sets_;
  Buffer<bool> needs_second_look_;  // For a core row: it lists a border row, or a join is in doubt.
  Buffer<std::atomic<double>> lowest_bids_;
  Buffer<std::atomic<Row>> owners_;  // For a border row, the root of its cluster.
  std::atomic<bool> is_directed_ = false;
  /// Many of these end the attempt early, since it would most likely fail.
  alignas(64) std::atomic<std::size_t> one_way_edges_ = 0;
};

}  // namespace dbscan::detail
