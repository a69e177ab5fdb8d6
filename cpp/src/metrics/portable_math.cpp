#include "metrics/portable_math.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>

#include "base/assert.hpp"

namespace dbscan::detail {
namespace {

using std::numbers::ln2;

/// The first coefficients of a power series that starts at 1. `next(k, before)` gives the k-th.
template <std::size_t Terms, class Next>
constexpr std::array<double, Terms> series(const Next& next) {
  std::array<double, Terms> terms{1};
  for (std::size_t k = 1; k < Terms; ++k) terms[k] = next(static_cast<double>(k), terms[k - 1]);
  return terms;
}

// Each is long enough that the first term left out is below 2^-55 over the range where it is used.
constexpr auto exp_series = series<14>([](double k, double before) { return before / k; });
constexpr auto atanh_series = series<11>([](double k, double) { return 1 / ((2 * k) + 1); });
constexpr auto asin_series = series<25>([](double k, double before) {
  return before * ((2 * k) - 1) * ((2 * k) - 1) / (2 * k * ((2 * k) + 1));
});

double horner(std::span<const double> coefficients, double x) {
  double total = 0;
  for (std::size_t k = coefficients.size(); k-- > 0;) total = (total * x) + coefficients[k];
  return total;
}

/// With x = 2^e m and m within a factor sqrt(2) of 1, ln(m) = 2 atanh((m - 1) / (m + 1)).
double portable_log2(double x) {
  int exponent = 0;
  double mantissa = std::frexp(x, &exponent);
  if (mantissa < std::numbers::sqrt2 / 2) {
    mantissa *= 2;
    --exponent;
  }
  const double ratio = (mantissa - 1) / (mantissa + 1);
  return exponent + ((2 / ln2) * ratio * horner(atanh_series, ratio * ratio));
}

double portable_exp2(double x) {
  x = std::clamp(x, -1100.0, 1100.0);
  const int whole = static_cast<int>(x + 1100.5) - 1100;
  return std::ldexp(horner(exp_series, (x - whole) * ln2), whole);
}

/// By repeated squaring, from the highest bit of `p` down.
double whole_power(double x, unsigned p) {
  double product = x;
  for (unsigned next = std::bit_floor(p) / 2; next != 0; next /= 2) {
    product *= product;
    if ((p & next) != 0) product *= x;
  }
  return product;
}

/// 2 asin(chord / 2), for a chord of at most 1. Every coefficient is positive and every rounding is
/// monotonic, so the result is monotonic too. A short chord needs few terms, and leaving terms out
/// only lowers the sum.
double angle_of_short_chord(double chord) {
  const std::size_t terms = chord < 0x1p-5 ? 5 : asin_series.size();
  return chord * horner(std::span(asin_series).first(terms), chord * chord / 4);
}

}  // namespace

double portable_pow(double x, double p) {
  DBSCAN_ASSERT(p > 0);
  if (x == 0 || !std::isfinite(x)) return x;
  if (p <= 1024 && p == static_cast<int>(p)) return whole_power(x, static_cast<unsigned>(p));
  return portable_exp2(p * portable_log2(x));
}

// A long chord goes through the identity asin(x) = pi / 2 - 2 asin(sqrt((1 - x) / 2)).
double angle_of_chord(double chord) {
  if (chord <= 1) return angle_of_short_chord(chord);
  const double rest = angle_of_short_chord(std::sqrt(std::max(2 - chord, 0.0)));
  return std::max(std::numbers::pi - (2 * rest), angle_of_short_chord(1));
}

}  // namespace dbscan::detail
