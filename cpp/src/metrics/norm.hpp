#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

namespace dbscan::detail {

/// How the differences along the axes combine into one number, which we call the sum.
enum class Norm : std::uint8_t { l1, l2, linf };

// These serve numbers and vectors alike. They are static so that each instruction set keeps its own
// copy: the linker would be free to share an inline function between them.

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

/// The step that every deciding formula repeats, in column order. Each rounding in it is
/// monotonic, so a bound on every difference gives a bound on the sum, with no margin.
template <Norm N, class V>
static V add_axis(const V& sum, const V& difference) {
  if constexpr (N == Norm::l2) {
    return sum + (difference * difference);
  } else if constexpr (N == Norm::l1) {
    return sum + magnitude(difference);
  } else {
    return larger(sum, magnitude(difference));
  }
}

/// The shorter of `straight` and the way round an axis of length `period` that leaves out
/// `skipped`. An infinite period gives `straight`, even if the subtraction gives NaN.
template <class V>
static V shorter_way(const V& straight, const V& skipped, const V& period) {
  const V round = period - skipped;
  if constexpr (std::is_arithmetic_v<V>) {
    return round < straight ? round : straight;
  } else {
    return select(round < straight, round, straight);
  }
}

/// Calls `work` with `norm` as a compile-time constant.
template <class Work>
static auto with_norm(Norm norm, const Work& work) {
  if (norm == Norm::l1) return work(std::integral_constant<Norm, Norm::l1>());
  if (norm == Norm::l2) return work(std::integral_constant<Norm, Norm::l2>());
  return work(std::integral_constant<Norm, Norm::linf>());
}

}  // namespace dbscan::detail
