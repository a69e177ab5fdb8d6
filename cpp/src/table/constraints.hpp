#pragma once

#include <compare>
#include <cstdint>
#include <dbscan/options.hpp>
#include <variant>

#include "base/assert.hpp"
#include "base/ids.hpp"
#include "base/norm.hpp"

namespace dbscan::detail {

/// A column of times or groups. Two rows can be neighbours only if their values differ by at most
/// `tolerance`.
template <class Stored, class Compared>
struct Constraint {
  using Value = Compared;

  /// Signed integers become unsigned ones with the same order and the same differences, because
  /// those differences cannot overflow.
  Value operator[](Row row) const {
    if constexpr (std::is_integral_v<Value>) {
      return static_cast<Value>(values[row]) ^ (Value{1} << 63U);
    } else {
      return values[row];
    }
  }

  const Stored* values;
  Value tolerance;
};

using RealConstraint = Constraint<double, double>;
using IntegerConstraint = Constraint<std::int64_t, std::uint64_t>;

/// What two rows need, besides a short distance, to be neighbours: the same group, and times that
/// are at most `time_eps` apart.
struct Constraints {
  [[nodiscard]] bool has_times() const { return !std::holds_alternative<std::monostate>(times); }
  [[nodiscard]] bool empty() const { return groups == nullptr && !has_times(); }

  /// Calls `work(constraint)` for the times, if there are any.
  template <class Work>
  void for_times(const Work& work) const {
    if (const auto* real = std::get_if<RealTimes>(&times)) {
      work(RealConstraint{real->values, real->eps});
    }
    if (const auto* whole = std::get_if<IntegerTimes>(&times)) {
      work(IntegerConstraint{whole->values, whole->eps});
    }
  }

  /// Calls `work(constraint)` for the groups and then for the times, where they are given.
  template <class Work>
  void for_each(const Work& work) const {
    if (groups != nullptr) work(IntegerConstraint{groups, 0});
    for_times(work);
  }

  /// Whether row `a` here and row `b` of `other`, which has the same kinds of constraint, may be
  /// neighbours. The tolerances are those of `other`.
  [[nodiscard]] bool allow(Row a, const Constraints& other, Row b) const {
    DBSCAN_ASSERT((groups == nullptr) == (other.groups == nullptr));
    DBSCAN_ASSERT(times.index() == other.times.index());
    bool allowed = groups == nullptr || groups[a] == other.groups[b];
    for_times([&]<class Kind>(const Kind& ours) {
      other.for_times([&]<class OtherKind>(const OtherKind& theirs) {
        if constexpr (std::is_same_v<Kind, OtherKind>) {
          const auto difference = difference_of<typename Kind::Value>(ours[a], theirs[b]);
          allowed = allowed && magnitude(difference) <= theirs.tolerance;
        }
      });
    });
    return allowed;
  }

  [[nodiscard]] bool allow(Row a, Row b) const { return allow(a, *this, b); }

  /// Sets `time_eps` to 0.
  void require_equal_times() {
    if (auto* real = std::get_if<RealTimes>(&times)) real->eps = 0;
    if (auto* whole = std::get_if<IntegerTimes>(&times)) whole->eps = 0;
  }

  /// Orders two rows by group, and then by time.
  [[nodiscard]] std::partial_ordering compare(Row a, Row b) const {
    std::partial_ordering order = std::partial_ordering::equivalent;
    for_each([&](const auto& values) {
      if (std::is_eq(order)) order = values[a] <=> values[b];
    });
    return order;
  }

  Times times;
  const std::int64_t* groups = nullptr;
};

}  // namespace dbscan::detail
