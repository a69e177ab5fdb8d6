#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "table/constraints.hpp"
#include "tree/columns.hpp"

namespace dbscan::detail {

/// The groups and the times of a tree's rows, each as one more axis with boxes of its own.
class ConstraintColumns {
 public:
  ConstraintColumns(const Constraints& constraints, const Tree& tree, Team& team);

 private:
  friend class ConstraintFilter;

  template <class T>
  struct Axis {
    Columns<T> columns;
    std::array<T, leaf_capacity> tolerance;  // It is repeated, as `Limits` requires.
  };

  std::vector<std::variant<Axis<double>, Axis<std::uint64_t>>> axes_;
};

/// Rules out the pairs that differ in group or are too far apart in time. It has no close calls.
class ConstraintFilter {
 public:
  /// Both sides must have the same kinds of constraint. The tolerances are those of the targets.
  ConstraintFilter(const ConstraintColumns& queries, const ConstraintColumns& targets);

  [[nodiscard]] bool empty() const { return filters_.empty(); }
  [[nodiscard]] ConstraintFilters view() const;

  /// As in `BoxFilter`.
  [[nodiscard]] BoxOverlap test_box(NodeId leaf, Mask rows, NodeId node) const;
  [[nodiscard]] bool is_clique(NodeId node) const;

  /// Takes the pairs that fail a constraint out of a tile.
  void narrow(NodeId leaf, NodeId other, Mask columns, Tile& tile) const;

 private:
  std::vector<std::unique_ptr<BoxFilter>> filters_;
};

}  // namespace dbscan::detail
