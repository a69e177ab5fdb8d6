#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "search/index.hpp"

namespace dbscan::detail {

/// A route has proved too coarse: the formula is swamped by its close calls. A sample can miss the
/// causes, such as masses of repeats a rounding beyond eps, or a fill value of 1e20.
struct TooCoarse : std::exception {
  explicit TooCoarse(Grain next) : finer(next) {}
  Grain finer;
};

/// Which queries are neighbours of which targets: within reach, within `time_eps`, and in one
/// group. It hides the metric and the route from the passes. Both indexes must share a route.
class Neighbours {
 public:
  Neighbours(const Index& queries, const Index& targets, double reach, Team& team);
  /// For one thread's searches, in which each row of the searching leaf has a reach of its own, set
  /// by `limit`. The route must not be float32, and of a tile only `near` has a meaning.
  explicit Neighbours(const Index& index);
  Neighbours(const Neighbours&) = delete;
  Neighbours& operator=(const Neighbours&) = delete;

  [[nodiscard]] const Index& queries() const { return queries_; }
  [[nodiscard]] const Index& targets() const { return targets_; }

  /// As in `Filter`.
  [[nodiscard]] Contact probe(NodeId leaf, Mask rows, NodeId node) const {
    return gates_.empty() ? probe_space(leaf, rows, node) : probe_gated(leaf, rows, node);
  }

  /// As in `Filter`, but either mask may be empty.
  void compare(NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile) const {
    tile.hit = 0;
    if (rows == 0 || columns == 0) return;
    sieve_ ? compare_sifted(leaf, rows, other, columns, tile)
           : space_->compare(leaf, rows, other, columns, tile);
    if (!gates_.empty()) pass_gates(leaf, other, columns, tile);
  }

  /// As in `Filter`.
  [[nodiscard]] double gap(NodeId leaf, unsigned slot, NodeId node) const {
    return space_->gap(leaf, slot, node);
  }

  /// As in `Filter`.
  [[nodiscard]] bool is_clique(NodeId node) const {
    return space_->is_clique(node) &&
           std::ranges::all_of(gates_, [&](const auto& gate) { return gate->is_clique(node); });
  }
  [[nodiscard]] bool survey(NodeId node, Vicinity& vicinity) const {
    Gates gates{};
    for (const auto& gate : gates_) gates.filters[gates.size++] = gate.get();
    return space_->survey(node, gates, vicinity);
  }
  std::size_t shortlist(NodeId leaf, const Vicinity& vicinity, NodeId* out) const {
    return space_->shortlist(leaf, vicinity, out);
  }

  /// Sets the largest sum that one row finds.
  void limit(unsigned slot, double sum) {
    if (!targets_.sketches) {
      real_limits_[0][slot] = sum;
    } else {
      limit_sketches(targets_.data.formula->length_of(sum), slot, 1);
    }
  }

  /// A lower bound on the length, in the formula's norm, from a point to its neighbours in a node.
  [[nodiscard]] double least_length(NodeId leaf, unsigned slot, NodeId node) const;

  /// Lets `confirm` throw `TooCoarse`, if a finer route would help.
  void watch_close_calls();

  /// Settles a close call of `compare`.
  [[nodiscard]] bool confirm(Position query, Position target) const;

  /// The deciding formula. A distance past `limit` may be given as infinity.
  [[nodiscard]] double distance(Position query, Position target, double limit) const;

 private:
  template <class T>
  using Uniform = std::array<T, leaf_capacity>;

  void filter_in_float64(const Limits<double>& limits);
  void filter_in_float32(Team& team);
  void filter_sketches(Spread spread);
  void limit_sketches(double length, std::size_t first_slot, std::size_t slots);
  void add_gates();
  /// Sifting a few leaves costs little more than testing their boxes would.
  [[nodiscard]] Contact probe_space(NodeId leaf, Mask rows, NodeId node) const {
    if (sieve_ && targets_.tree[node].size <= 4 * leaf_capacity) return {rows, 0};
    return space_->probe(leaf, rows, node);
  }
  [[nodiscard]] Contact probe_gated(NodeId leaf, Mask rows, NodeId node) const;
  void compare_sifted(NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile) const;
  void pass_gates(NodeId leaf, NodeId other, Mask columns, Tile& tile) const;

  const Index& queries_;
  const Index& targets_;
  const Kernels& kernels_;
  double reach_;

  Band lengths_;  // The formula's band, as lengths in its norm.

  // How many more close calls `confirm` may count, and whether it counts those that hold.
  mutable std::atomic<std::int64_t> patience_ = INT64_MAX;
  bool watches_all_ = false;

  // What the filters' limits point to.
  std::array<Uniform<double>, 3> real_limits_;
  std::array<Uniform<std::uint64_t>, 2> integer_limits_;
  Uniform<float> leading_limits_;
  Uniform<float> sketch_limits_;
  std::optional<Float32Limits> float32_limits_;

  std::optional<SieveSpec> sieve_;
  std::unique_ptr<Filter> boxes_;
  std::unique_ptr<Filter> space_;
  std::vector<std::unique_ptr<Filter>> gates_;  // Groups and times. They have no close calls.
};

}  // namespace dbscan::detail
