#pragma once

#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "base/norm.hpp"

namespace dbscan::detail {

/// One operation in float32 changes its result by at most this share.
inline constexpr float float32_rounding = 0x1p-24F;
static_assert(std::numeric_limits<float>::is_iec559 &&
              std::numeric_limits<float>::epsilon() == 2 * float32_rounding);

/// Past this many dimensions the rounding errors of a float32 sum add up to too much.
inline constexpr std::size_t most_float32_dims = 1U << 16U;
static_assert(most_float32_dims * float32_rounding < 0.01,
              "second-order errors must be negligible");

/// A share of a length that covers the rounding of a float32 sum of `dims` terms.
///
/// Each term is rounded as a difference and as a square, and then once in each of the additions
/// that follow it. That is at most `dims + 2` roundings. The margin allows twice `dims + 8`, which
/// also covers the deciding formula's rounding and that of the limits themselves.
inline float float32_margin(std::size_t dims) {
  return static_cast<float>(dims + 8) * 2 * float32_rounding;
}

/// How transformed rows become float32: `(x - centre) * scale`, clamped.
struct Float32Rounding {
  /// Clamping keeps squares finite, and never lengthens a distance.
  static constexpr float most = 0x1p50F;
  static_assert(4 * double{most} * most * most_float32_dims < std::numeric_limits<float>::max());

  [[nodiscard]] float operator()(double x, std::size_t axis) const {
    return smaller(larger(static_cast<float>((x - centre[axis]) * scale), -most), most);
  }

  std::vector<double> centre;
  /// A power of two, so it rounds nothing. It brings the search's radius to between 1 and 2.
  double scale;
  /// The formula's periods, scaled.
  std::vector<float> period;
};

/// How far a query's length to a target in float32 can be from the true one, both scaled.
///
/// Rounding moves a point by at most 2^-24 of its own length from the centre. A target at length r
/// from a query is at most r further from the centre than the query is. So the two points together
/// move by at most 2^-23 (own length + r). The way round a periodic axis has four more roundings of
/// at most 2^-24 of its period, as if the query were two periods further out. Underflow adds less
/// than 2^-40. The sum over the axes then adds `float32_margin`.
template <Norm N>
class Float32Error {
 public:
  explicit Float32Error(const Float32Rounding& rounding)
      : margin_(float32_margin(rounding.centre.size())) {
    float reduced = 0;
    for (const float period : rounding.period)
      reduced = add_axis<N>(reduced, std::isinf(period) ? 0 : 2 * period);
    periods_ = root(reduced);
  }

  /// The error that is a share of the length.
  [[nodiscard]] float relative() const { return margin_ + both_points; }

  /// The rest of it, for a query whose rounded coordinates have the reduced length `own`.
  [[nodiscard]] float absolute(float own) const {
    return ((both_points * (root(own) + periods_)) + 0x1p-40F) * (1 + margin_);
  }

  /// A pair whose float32 reduced distance is at most this is surely within `length`.
  [[nodiscard]] float inner(float length, float own) const {
    const float sure = (length * (1 - relative())) - absolute(own);
    return sure > 0 ? add_axis<N>(0.0F, sure) : -1;
  }

  /// A pair whose float32 reduced distance is above this is surely not.
  [[nodiscard]] float outer(float length, float own) const {
    return add_axis<N>(0.0F, (length * (1 + relative())) + absolute(own));
  }

 private:
  static constexpr float both_points = 0x1.1p-23F;
  static_assert(both_points >
                    2 * float32_rounding * (1 + (2 * most_float32_dims * float32_rounding)),
                "the query's own length is a float32 sum too");

  static float root(float reduced) { return N == Norm::l2 ? std::sqrt(reduced) : reduced; }

  float margin_;
  float periods_;
};

}  // namespace dbscan::detail
