#include <algorithm>
#include <cmath>

#include "base/last_passing.hpp"
#include "metrics/formula.hpp"
#include "metrics/portable_math.hpp"
#include "simd/kernels.hpp"

namespace dbscan::detail {
namespace {

/// Any power but 1, 2 and infinity. One of those three norms filters for it, and a float32 sum of
/// powers settles most of the close calls, which in many dimensions can be nearly all pairs.
class Minkowski final : public Formula {
 public:
  Minkowski(const Options& options, std::size_t columns, double eps)
      : Formula(tightest_norm(options.p, columns), columns, eps, options.period),
        p_(options.p),
        stretch_(std::pow(static_cast<double>(columns), inverse_power(norm()) - (1 / p_))) {}

  /// No rounding may take it past a norm that is never shorter, so that norm can settle ties.
  [[nodiscard]] double distance(const double* a, const double* b) const override {
    return std::min(root_of_sum(a, b), is_within_norm() ? Formula::distance(a, b) : HUGE_VAL);
  }

  /// The margin is twice the kernel's error, which covers the rounding of `distance` too.
  [[nodiscard]] std::optional<bool> quick_verdict(const double* a, const double* b,
                                                  double radius) const override {
    constexpr double margin = 0x1p-11;
    if (p_ > 1024 || !(radius > 0x1p-900 && radius < 0x1p900)) return std::nullopt;
    const double sum =
        kernels_.power_sum({a, b, dims(), has_plain_differences() ? nullptr : period().data(),
                            1 / radius, static_cast<float>(p_), 1 + margin});
    return std::abs(sum - 1) > margin ? std::optional(sum < 1) : std::nullopt;
  }

  /// By Hölder's inequality, the filter's norm is between 1 and `stretch_` times ours. The margin
  /// covers the rounding of both sums, and of a subnormal result.
  [[nodiscard]] Band band(double radius) const override {
    const double margin = 0x1p-50 * static_cast<double>(dims() + 16);
    const double low = std::nextafter(radius, 0.0) * scale() * std::min(stretch_, 1.0);
    const double high = std::nextafter(radius, HUGE_VAL) * scale() * std::max(stretch_, 1.0);
    return {is_within_norm() ? Formula::band(radius).inner
                             : detail::reduced_of(norm(), low * (1 - margin)),
            detail::reduced_of(norm(), high * (1 + margin))};
  }

  [[nodiscard]] bool is_decided_by_norm() const override { return false; }
  [[nodiscard]] std::optional<double> minkowski_power() const override { return p_; }

 private:
  /// Whether the filter's norm is never shorter than our distance.
  [[nodiscard]] bool is_within_norm() const { return inverse_power(norm()) * p_ > 1; }

  /// The smallest r for which `sum(|d|^p) <= r^p`, so that ties between whole numbers hold.
  [[nodiscard]] double root_of_sum(const double* a, const double* b) const {
    double longest = 0;
    for (std::size_t axis = 0; axis < dims(); ++axis) {
      longest = std::max(longest, difference(a, b, axis));
    }
    if (longest == 0 || std::isinf(longest)) return longest;
    // Dividing by a power of two changes no rounding. But it leaves terms as large as 2^p, so for a
    // large p the divisor is the longest difference itself.
    const double unit = p_ <= 512 ? std::ldexp(1.0, std::ilogb(longest)) : longest;
    double total = 0;
    for (std::size_t axis = 0; axis < dims(); ++axis) total += power(difference(a, b, axis) / unit);
    if (total == power(longest / unit)) return longest;
    const double too_short =
        last_passing(portable_pow(total, 1 / p_), [&](double r) { return power(r) < total; });
    return std::nextafter(too_short, HUGE_VAL) * unit;
  }

  /// Where differences are spread like a normal distribution's, the Manhattan filter passes pairs
  /// up to about 1.25^(p - 1) times too far, and the Euclidean one `dims^(1/p - 1/2)` times.
  static Norm tightest_norm(double p, std::size_t dims) {
    if (p >= 2) return p < 4 || (p < 6 && dims > 16) ? Norm::l2 : Norm::linf;
    const double euclidean = portable_pow(static_cast<double>(dims), (1 / p) - 0.5);
    return portable_pow(1.25, p - 1) < euclidean ? Norm::l1 : Norm::l2;
  }
  static double inverse_power(Norm norm) {
    return norm == Norm::l1 ? 1 : norm == Norm::l2 ? 0.5 : 0;
  }

  [[nodiscard]] double power(double x) const { return portable_pow(x, p_); }

  const Kernels& kernels_ = best_kernels();
  double p_;
  double stretch_;
};

}  // namespace

std::unique_ptr<Formula> make_minkowski(const Options& options, std::size_t columns, double eps) {
  return std::make_unique<Minkowski>(options, columns, eps);
}

}  // namespace dbscan::detail
