#pragma once

#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "simd/kernels.hpp"

namespace dbscan::detail {

/// One operation in float32 changes its result by at most this share.
inline constexpr float float32_rounding = 0x1p-24F;
static_assert(std::numeric_limits<float>::is_iec559 &&
              std::numeric_limits<float>::epsilon() == 2 * float32_rounding);

/// Float32 serves rows of up to this many dimensions. The bounds below assert what they need of it.
inline constexpr std::size_t most_float32_dims = 1U << 20U;

/// The most additions that round any one term of a kernel's sum over `dims` axes. For wide rows
/// those are the additions within a block of axes, and then the additions of the blocks.
constexpr std::size_t float32_additions(std::size_t dims) {
  return dims <= most_unblocked_dims ? dims : block_dims + (dims / block_dims);
}

/// A share of a length that covers all the rounding in a kernel's sum, and in its limit.
///
/// Each addition changes the reduced distance by at most one rounding. The square root of the
/// Euclidean norm halves that, and the Chebyshev norm adds nothing up. A difference and its square
/// add 1.5 roundings to the length, and working out a limit adds 4.5. The factor of 1.125 covers
/// the products of these errors, and the far smaller rounding of the deciding formula.
constexpr float float32_margin(Norm norm, std::size_t dims) {
  const auto additions = static_cast<float>(norm == Norm::linf ? 0 : float32_additions(dims));
  return 1.125F * ((norm == Norm::l2 ? additions / 2 : additions) + 8) * float32_rounding;
}
static_assert(float32_margin(Norm::l1, most_float32_dims) < 0.01F,
              "the products of errors must be small beside the errors themselves");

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
      : margin_(float32_margin(N, rounding.centre.size())) {
    float reduced = 0;
    for (const float period : rounding.period) {
      reduced = add_axis<N>(reduced, std::isinf(period) ? 0 : 2 * period);
    }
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
  /// Twice a rounding, with room for the error in the query's own length, which is a plain sum.
  static constexpr float both_points = 0x1.2p-23F;
  static_assert(both_points * (1 - ((most_float32_dims + 8) * float32_rounding)) >
                2.1F * float32_rounding);

  static float root(float reduced) { return N == Norm::l2 ? std::sqrt(reduced) : reduced; }

  float margin_;
  float periods_;
};

}  // namespace dbscan::detail
