#pragma once

#include <bit>
#include <memory>

#include "search/pair_tests.hpp"
#include "search/repeats.hpp"

namespace dbscan::detail {

/// Whether the distance of every pair of these rows follows from its reduced distance. For that the
/// norm must decide, there must be no special zero rows, and no square may leave the range of
/// float64.
bool reduced_distances_decide(const Index& index, Team& team);

/// What the nearest-neighbour searches of some queries among some targets share. Threads may use it
/// at once.
///
/// These searches rank pairs by a *key*, which never falls as the distance grows. Where it can,
/// that is the formula's reduced distance, which the filters estimate at no extra cost. Otherwise
/// it is the distance itself, and each pair that matters is measured.
class NearestSearch {
 public:
  /// A search of an index in itself. It may throw `TooCoarse`.
  NearestSearch(const Index& index, const Repeats& repeats, Team& team);

  /// A search that never throws `TooCoarse`. Its keys may be reduced only if
  /// `reduced_distances_decide` holds for both indexes.
  NearestSearch(const Index& queries, const Index& targets, const Repeats& repeats,
                bool keys_are_reduced = false);

  [[nodiscard]] const Index& queries() const { return queries_; }
  [[nodiscard]] const Index& targets() const { return targets_; }
  [[nodiscard]] const Repeats& repeats() const { return repeats_; }
  [[nodiscard]] const ConstraintFilter& constraints() const { return constraints_; }
  [[nodiscard]] bool keys_are_reduced() const { return keys_are_reduced_; }

  [[nodiscard]] double distance_of(double key) const {
    return keys_are_reduced_ && key != HUGE_VAL ? formula_.distance_of(key) : key;
  }

  /// The smallest eps within which a pair with this key lies.
  [[nodiscard]] double eps_for(double key) const { return formula_.eps_for(distance_of(key)); }

  /// The highest key that is within `radius`.
  [[nodiscard]] double key_of(double radius) const {
    return keys_are_reduced_ && radius != HUGE_VAL ? formula_.band(radius).outer : radius;
  }

  /// No pair of this query but the one with itself has a lower key. It is 0 except for the zero
  /// rows of the cosine.
  [[nodiscard]] double least_key(Position query) const;

  /// A reduced distance that no pair exceeds if its key is at most `key`.
  [[nodiscard]] double limit_for(double key) const {
    return keys_are_reduced_ ? key : limit_for_distance(key);
  }

  /// The key of a pair, by the deciding formula. One past `limit` may be given as infinity.
  [[nodiscard]] double measure(Position query, Position target, double limit) const;

  /// Notes that a pair was measured only because its estimate was too coarse.
  void count_close_call(Position query, Position target) const { budget_.spend(query, target); }

 private:
  [[nodiscard]] double limit_for_distance(double distance) const;

  const Index& queries_;
  const Index& targets_;
  const Repeats& repeats_;
  const Formula& formula_;
  ConstraintFilter constraints_;
  bool keys_are_reduced_ = false;
  CloseCallBudget budget_;
};

/// The greatest key below `key`, or a negative number if there is none.
inline double just_below(double key) {
  return key > 0 ? std::bit_cast<double>(std::bit_cast<std::uint64_t>(key) - 1) : -1;
}

/// One thread's own filter for a `NearestSearch`. It can serve one leaf after another.
struct NearestTests {
  explicit NearestTests(const NearestSearch& shared)
      : search(shared),
        filter(shared.targets().space().nearest_filter(shared.queries().space())),
        tests(shared.queries(), shared.targets(), *filter, shared.constraints()),
        estimates_keys(shared.keys_are_reduced() && !filter->may_underestimate()) {}

  const NearestSearch& search;
  std::unique_ptr<NearestFilter> filter;
  PairTests tests;
  /// Whether the filter's estimates are within their stated error of the keys.
  bool estimates_keys;
};

}  // namespace dbscan::detail
