#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <dbscan/cluster.hpp>
#include <limits>
#include <vector>

#include "parallel/team.hpp"

namespace dbscan::detail {

/// What a cluster bids for a border row at `distance` from one of its core rows.
inline double border_bid(Border border, double distance) {
  return border == Border::nearest ? std::max(0.0, distance) : 0;
}

/// Grows clusters breadth-first along directed edges, from each core row in turn.
///
/// A cluster bids for each row that its core rows list, and takes it by bidding strictly less than
/// all before. A bid is 0, so that the first one wins, except that under `Border::nearest` the bid
/// for a border row is its distance. The team shares each front, but only one cluster grows at a
/// time, so the order of the bids within a front changes nothing.
template <class Edges>
class Expansion {
 public:
  Expansion(const Edges& edges, const std::uint8_t* core, Border border, Team& team)
      : edges_(edges),
        core_(core),
        border_(border),
        team_(team),
        lowest_bid_(edges.size()),
        owner_(edges.size()),
        queue_(edges.size()) {
    for (std::size_t row = 0; row < edges.size(); ++row) {
      const bool open = core[row] != 0 || border != Border::noise;
      lowest_bid_[row].store(open ? std::numeric_limits<double>::infinity() : 0, relaxed);
      owner_[row].store(nobody, relaxed);
      n_core_ += core[row];
    }
  }

  /// Returns the number of clusters.
  std::size_t run(std::int64_t* labels) {
    std::uint32_t cluster = 0;
    std::size_t expanded = 0;
    for (std::size_t seed = 0; seed < edges_.size(); ++seed) {
      if (core_[seed] == 0 || owner_[seed].load(relaxed) != nobody) continue;
      bid(cluster, seed, 0);
      for (std::size_t end = 0; expanded < (end = queued_); expanded = end) {
        const double share =
            static_cast<double>(end - expanded) / static_cast<double>(n_core_ - expanded);
        team_.progress().follow_next_loop(share);
        expand_front(cluster, expanded, end);
      }
      ++cluster;
    }
    for (std::size_t row = 0; row < edges_.size(); ++row) {
      const std::uint32_t owner = owner_[row].load(relaxed);
      labels[row] = owner == nobody ? noise : owner;
    }
    return cluster;
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;
  static constexpr std::uint32_t nobody = std::numeric_limits<std::uint32_t>::max();

  void expand_front(std::uint32_t cluster, std::size_t first, std::size_t last) {
    team_.for_each(last - first, edges_.grain(), [&](std::size_t i) {
      edges_.for_each_neighbour(queue_[first + i], [&](std::size_t row, double distance) {
        const bool is_by_distance = border_ == Border::nearest && core_[row] == 0;
        bid(cluster, row, is_by_distance ? border_bid(border_, distance) : 0);
      });
    });
    // A front of one piece has no checkpoint of its own.
    if (first / edges_.grain() != last / edges_.grain()) team_.checkpoint();
  }

  void bid(std::uint32_t cluster, std::size_t row, double amount) {
    for (double lowest = lowest_bid_[row].load(relaxed); amount < lowest;) {
      if (!lowest_bid_[row].compare_exchange_weak(lowest, amount, relaxed)) continue;
      owner_[row].store(cluster, relaxed);
      if (core_[row] == 0) return;
      queue_[queued_++] = static_cast<std::uint32_t>(row);
      edges_.prefetch_row(row);
      return;
    }
  }

  const Edges& edges_;
  const std::uint8_t* core_;
  Border border_;
  Team& team_;
  std::size_t n_core_ = 0;
  std::vector<std::atomic<double>> lowest_bid_;
  std::vector<std::atomic<std::uint32_t>> owner_;
  std::vector<std::uint32_t> queue_;  // Every core row, in the order in which they were reached.
  alignas(64) std::atomic<std::size_t> queued_ = 0;
};

}  // namespace dbscan::detail
