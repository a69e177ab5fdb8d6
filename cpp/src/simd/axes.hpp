#pragma once

#include "simd/simd.hpp"

namespace dbscan::detail {
namespace {

/// The number of dimensions of a kernel that learns it at run time.
constexpr std::size_t any_dims = 0;

/// The stretch of one axis that a box covers. For a point, both ends are the same.
template <class V>
struct Interval {
  V low;
  V high;
};

/// Differences along axes with no period and no scale. V is T, or a vector of T.
template <class T>
struct OpenAxes {
  explicit OpenAxes(const NormFilterSpec<T>& /*spec*/) {}

  /// The same axes, without the first few.
  [[nodiscard]] OpenAxes from(std::size_t /*axis*/) const { return *this; }

  /// The difference between two points, up to its sign.
  template <class V>
  [[nodiscard]] V between(const V& a, const V& b, std::size_t /*axis*/) const {
    return difference_of<T>(a, b);
  }

  /// The least difference between a point of `a` and one of `b`.
  template <class V>
  [[nodiscard]] V min_difference(const Interval<V>& a, const Interval<V>& b,
                                 std::size_t /*axis*/) const {
    return larger(larger(excess(a.low, b.high), excess(b.low, a.high)), V(0));
  }

  /// The same from a point, up to its sign. That takes one step fewer.
  template <class V>
  [[nodiscard]] V min_difference(const V& a, const Interval<V>& b, std::size_t axis) const {
    return between(a, smaller(larger(a, b.low), b.high), axis);
  }

  /// The greatest difference.
  template <class V>
  [[nodiscard]] V max_difference(const Interval<V>& a, const Interval<V>& b,
                                 std::size_t /*axis*/) const {
    return larger(excess(a.high, b.low), excess(b.high, a.low));
  }

  template <class V>
  [[nodiscard]] V max_difference(const V& a, const Interval<V>& b, std::size_t axis) const {
    return max_difference(Interval<V>{a, a}, b, axis);
  }

 private:
  /// Returns `a - b` if that is positive, and otherwise a number that is at most 0.
  template <class V>
  static V excess(const V& a, const V& b) {
    if constexpr (std::is_unsigned_v<T>) return larger(a, b) - b;
    return a - b;
  }
};

/// The same with a period and a scale. The way round the axis is shortest where the straight way is
/// longest, so each bound on it comes from the opposite bound on the straight way.
template <class T>
class PeriodicAxes {
 public:
  explicit PeriodicAxes(const NormFilterSpec<T>& spec)
      : straight_(spec), period_(spec.period), scale_(spec.scale) {}

  [[nodiscard]] PeriodicAxes from(std::size_t axis) const {
    PeriodicAxes rest = *this;
    rest.period_ += axis;
    return rest;
  }

  template <class V>
  [[nodiscard]] V between(const V& a, const V& b, std::size_t axis) const {
    const V length = magnitude(a - b);
    return either_way(length, length, axis);
  }

  /// `a` is a point or an interval.
  template <class A, class V>
  [[nodiscard]] V min_difference(const A& a, const Interval<V>& b, std::size_t axis) const {
    return either_way(magnitude(straight_.min_difference(a, b, axis)),
                      straight_.max_difference(a, b, axis), axis);
  }

  template <class A, class V>
  [[nodiscard]] V max_difference(const A& a, const Interval<V>& b, std::size_t axis) const {
    return either_way(straight_.max_difference(a, b, axis),
                      magnitude(straight_.min_difference(a, b, axis)), axis);
  }

 private:
  template <class V>
  [[nodiscard]] V either_way(const V& straight, const V& skipped, std::size_t axis) const {
    // Coordinates in float32 are scaled already, and their differences are finite.
    if constexpr (std::is_same_v<T, float>) {
      return smaller(straight, V(period_[axis]) - skipped);
    } else {
      return shorter_way(straight, skipped, V(period_[axis])) * V(scale_);
    }
  }

  OpenAxes<T> straight_;
  const T* period_;
  double scale_;
};

}  // namespace
}  // namespace dbscan::detail
