#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace dbscan::detail {

/// How the differences along the axes combine into a length.
///
/// Searches mostly compare *reduced distances*, which leave out the last square root: the square of
/// the length under the Euclidean norm, and the length itself under the other two.
enum class Norm : std::uint8_t { l1, l2, linf };

// These functions serve numbers and vectors alike. They are static so that each instruction set
// keeps its own copies: the linker would be free to share an inline function between them.

template <class V>
static V larger(const V& a, const V& b) {
  if constexpr (std::is_arithmetic_v<V>) {
    return a > b ? a : b;
  } else {
    return max(a, b);
  }
}

template <class V>
static V smaller(const V& a, const V& b) {
  if constexpr (std::is_arithmetic_v<V>) {
    return a < b ? a : b;
  } else {
    return min(a, b);
  }
}

template <class V>
static V magnitude(const V& a) {
  if constexpr (std::is_unsigned_v<V>) {
    return a;
  } else {
    using std::abs;
    return abs(a);
  }
}

/// How far apart two values of type T are, up to the sign. V is T, or a vector of T.
template <class T, class V>
static V difference_of(const V& a, const V& b) {
  if constexpr (std::is_unsigned_v<T>) return larger(a, b) - smaller(a, b);
  return a - b;
}

/// Adds one axis to a reduced distance. Every deciding formula repeats this step in column order.
/// Each rounding in it is monotonic, so a bound on every difference gives a bound on the result,
/// with no margin.
template <Norm N, class V>
static V add_axis(const V& reduced, const V& difference) {
  if constexpr (N == Norm::l2) {
    return reduced + (difference * difference);
  } else if constexpr (N == Norm::l1) {
    return reduced + magnitude(difference);
  } else {
    return larger(reduced, magnitude(difference));
  }
}

/// The shorter of two ways along a periodic axis: `straight`, or `period - skipped` the other way
/// round. An infinite period gives `straight`, even if the subtraction gives NaN.
template <class V>
static V shorter_way(const V& straight, const V& skipped, const V& period) {
  const V round = period - skipped;
  if constexpr (std::is_arithmetic_v<V>) {
    return round < straight ? round : straight;
  } else {
    return select(round < straight, round, straight);
  }
}

static inline double length_of(Norm norm, double reduced) {
  return norm == Norm::l2 ? std::sqrt(reduced) : reduced;
}

static inline double reduced_of(Norm norm, double length) {
  return norm == Norm::l2 ? length * length : length;
}

/// Calls `work` with `norm` as a compile-time constant.
template <class Work>
static auto with_norm(Norm norm, const Work& work) {
  if (norm == Norm::l1) return work(std::integral_constant<Norm, Norm::l1>());
  if (norm == Norm::l2) return work(std::integral_constant<Norm, Norm::l2>());
  return work(std::integral_constant<Norm, Norm::linf>());
}

}  // namespace dbscan::detail
