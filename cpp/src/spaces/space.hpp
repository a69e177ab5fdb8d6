#pragma once

// A *space* is one way to store rows so that pairs can be ruled in or out cheaply: in float64, in
// float32, or as sketches. It owns its storage, the limits of its filters and their proofs. It sets
// the speed of a search and never its answer, and nothing outside asks which space it has.
//
// To add a space, implement these interfaces and add its maker to the list in spaces.cpp.

#include <cmath>
#include <memory>
#include <optional>
#include <span>

#include "metrics/dataset.hpp"
#include "simd/filters.hpp"
#include "tree/tree.hpp"

namespace dbscan::detail {

/// What a search calls to test a leaf of queries against the targets.
class PairFilter {
 public:
  virtual ~PairFilter() = default;
  PairFilter(const PairFilter&) = delete;
  PairFilter& operator=(const PairFilter&) = delete;

  [[nodiscard]] const BoxFilter& boxes() const { return *boxes_; }
  [[nodiscard]] const TileFilter& tiles() const { return tiles_ ? *tiles_ : *boxes_; }
  /// Testing the box of a node of up to this many points costs more than it saves.
  [[nodiscard]] Position untested_size() const { return untested_size_; }

 protected:
  PairFilter() = default;

  std::unique_ptr<BoxFilter> boxes_;
  std::unique_ptr<TileFilter> tiles_;  // If this is null, `boxes_` compares the points too.
  Position untested_size_ = 0;
};

/// A filter for one radius that all queries share. Threads may use it at once.
class RangeFilter : public PairFilter {
 public:
  /// Whether the pair of a close call is within the radius, if the space can tell that for much
  /// less than the formula costs.
  [[nodiscard]] virtual std::optional<bool> second_look(Position /*query*/,
                                                        Position /*target*/) const {
    return std::nullopt;
  }
};

/// How far apart one query's estimates and the formula's reduced distances can be, either way. As
/// lengths, neither is more than the other times `1 + relative`, plus `absolute`.
struct EstimateError {
  /// If one of the two is at most `reduced`, the other is at most this.
  [[nodiscard]] double widen(double reduced) const {
    if (reduced < exact_below) return reduced;
    return reduced_of(norm, (length_of(norm, reduced) * (1 + relative)) + absolute);
  }

  /// If one of the two is at least `reduced`, the other is at least this.
  [[nodiscard]] double narrow(double reduced) const {
    if (reduced < exact_below) return reduced;
    return reduced_of(norm, larger(length_of(norm, reduced) - absolute, 0.0) * (1 - relative));
  }

  Norm norm = Norm::l2;
  double exact_below = HUGE_VAL;  // If either is below this, they are equal.
  double relative = 0;
  double absolute = 0;
};

/// A filter in which each query of the searching leaf has a radius of its own. It serves one
/// thread. Of a tile it fills `hit` and `near`, and `reduced` with estimates.
class NearestFilter : public PairFilter {
 public:
  /// Moves to another leaf of queries.
  virtual void start(NodeId /*leaf*/) {}

  /// Lets through every pair of this query whose reduced distance is at most `reduced`.
  virtual void set_limit(unsigned slot, double reduced) = 0;

  [[nodiscard]] virtual EstimateError error(unsigned slot) const = 0;

  /// Whether some estimates may be too low by more than `error` says. None is ever too high.
  [[nodiscard]] virtual bool may_underestimate() const { return false; }
};

/// The searches that a space is wanted for.
struct SearchProfile {
  /// About how far they reach, as a length in the formula's norm.
  double length;
  /// About how many neighbours each query must find, or 0 if they count nothing.
  double neighbours = 0;
  /// Whether they mostly need distances, and not only to know which pairs are within a radius.
  bool needs_distances = false;
  /// Whether the queries will be other rows than the targets, and so may lie anywhere.
  bool has_new_queries = false;
};

/// A space also gives the tree the coordinates to split on, until its rows are stored.
class Space : public SplitCoordinates {
 public:
  /// A space for other rows, whose queries can search this one.
  [[nodiscard]] virtual std::unique_ptr<Space> for_queries(const Dataset& data,
                                                           std::span<const Row> rows,
                                                           Team& team) const = 0;

  /// About what a length in the formula's norm measures in the coordinates to split on.
  [[nodiscard]] virtual double split_length(double length) const { return length; }

  /// Stores the rows in the order of `tree`, which must outlive the space. Returns false if they
  /// turn out not to suit it. That never happens in a search with new queries.
  [[nodiscard]] virtual bool store(const Tree& tree, Team& team) = 0;

  // For both filters, `queries` is this space itself or one that it has made.

  [[nodiscard]] virtual std::unique_ptr<RangeFilter> range_filter(const Space& queries,
                                                                  double radius,
                                                                  Team& team) const = 0;
  [[nodiscard]] virtual std::unique_ptr<NearestFilter> nearest_filter(
      const Space& queries) const = 0;

  /// Whether a new query lies so far out that this space could tell few targets apart, and a more
  /// precise one should find its nearest. `row` is transformed, and may be overwritten.
  [[nodiscard]] virtual bool is_out_of_range(double* /*row*/) const { return false; }

  /// How many close calls for each row cost as much as a more precise space would, if there is one.
  [[nodiscard]] virtual std::optional<double> affordable_close_calls() const = 0;
};

/// The spaces that suit a search, one after another from the fastest to the most precise.
class SpaceChoices {
 public:
  SpaceChoices(const Dataset& data, const SearchProfile& profile)
      : data_(data), profile_(profile) {}

  /// The next space that suits a sample of `rows`. The last one suits all rows.
  std::unique_ptr<Space> next(std::span<const Row> rows, Team& team);

  [[nodiscard]] const Dataset& data() const { return data_; }
  [[nodiscard]] const SearchProfile& profile() const { return profile_; }

 private:
  const Dataset& data_;
  SearchProfile profile_;
  std::size_t tried_ = 0;
};

}  // namespace dbscan::detail
