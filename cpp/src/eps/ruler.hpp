#pragma once

#include <memory>

#include "search/neighbours.hpp"

namespace dbscan::detail {

/// The formula for searches whose reach is not known beforehand.
std::unique_ptr<Formula> formula_for_any_eps(const Options& options, const Points& points);

/// An index for searches that need distances, not only verdicts.
///
/// They work in *readings*, which rise with the distance. Where the kernels' sums are the deciding
/// formula's own, a reading is such a sum and costs nothing. Elsewhere it is the distance itself.
class Ruler {
 public:
  /// Moves the progress to `end`.
  Ruler(const Dataset& data, Selection rows, double end, Team& team);

  [[nodiscard]] const Index& index() const { return index_; }
  [[nodiscard]] bool reads_sums() const { return reads_sums_; }

  /// Whether a node is known to hold copies of one point. It is never known if readings are sums.
  [[nodiscard]] bool is_one_place(NodeId node) const { return !reads_sums_ && one_place_[node]; }

  [[nodiscard]] double distance_of(double reading) const {
    return reads_sums_ && reading != HUGE_VAL ? formula_.distance_of(reading) : reading;
  }

  /// The highest reading that is within `reach`.
  [[nodiscard]] double reading_of(double reach) const {
    return reads_sums_ ? formula_.band(reach).outer : reach;
  }

  /// A sum that no pair exceeds if its reading is at most `reading`.
  [[nodiscard]] double limit_for(double reading) const;

  /// A lower bound on the length between two points in the formula's norm, at a small share of the
  /// cost of a reading. It is 0 if there are no sketches.
  [[nodiscard]] double least_length(Position a, Position b) const {
    const auto& sketches = index_.sketches;
    return sketches ? sketches->bounds(index_.tree.row(a), *sketches, index_.tree.row(b)).low : 0;
  }

  /// A length that no pair exceeds if its reading is at most `reading`.
  [[nodiscard]] double length_for(double reading) const {
    return formula_.unscaled_length(limit_for(reading));
  }

 private:
  const Formula& formula_;
  Route route_;
  Index index_;
  bool reads_sums_;
  Buffer<bool> one_place_;
};

}  // namespace dbscan::detail
