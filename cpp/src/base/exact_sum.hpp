#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace dbscan::detail {

/// A float64 sum of n terms of one sign, added in any order, is off by less than n 2^-53 of itself.
/// This bound is twice that, with room for the rounding of the comparisons that use it.
inline double summation_error(std::size_t terms) {
  static_assert(std::numeric_limits<double>::epsilon() == 0x1p-52);
  return static_cast<double>(terms + 4) * 0x1p-52;
}

/// Compares a rounded sum of positive terms with a goal. Both may be off by the relative `error`.
/// If neither answer is sure, or either number may have overflowed, it takes an `ExactSum` to
/// decide.
class RoundedGoal {
 public:
  RoundedGoal(double goal, double error) : goal_(goal), margin_(1 + (2 * error)) {}

  /// A sum may stop growing here.
  [[nodiscard]] double enough() const { return goal_ * margin_; }

  [[nodiscard]] bool is_surely_reached(double sum) const {
    return sum >= enough() && enough() < huge;
  }
  [[nodiscard]] bool is_surely_missed(double sum) const {
    return sum * margin_ < goal_ && sum < huge;
  }

 private:
  static constexpr double huge = 0x1p1000;

  double goal_;
  double margin_;
};

/// A sum of up to 2^32 finite doubles with no rounding at all, so their order cannot matter.
class ExactSum {
 public:
  void add(double value) {
    // The value is `mantissa` units of 2^-1074, moved left by `shift` bits.
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const std::uint64_t exponent = (bits >> 52U) & 0x7FFU;
    const std::uint64_t shift = exponent > 0 ? exponent - 1 : 0;
    const std::uint64_t mantissa = (bits & ((1ULL << 52U) - 1)) | (exponent > 0 ? 1ULL << 52U : 0);
    const std::int64_t sign = value < 0 ? -1 : 1;
    std::int64_t* digit = &digits_[shift / digit_bits];
    digit[0] += sign * static_cast<std::int64_t>((mantissa << (shift % digit_bits)) % base);
    const std::uint64_t upper = mantissa >> (digit_bits - (shift % digit_bits));
    digit[1] += sign * static_cast<std::int64_t>(upper % base);
    digit[2] += sign * static_cast<std::int64_t>(upper / base);
  }

  void add(const ExactSum& other) {
    for (std::size_t i = 0; i < digits_.size(); ++i) digits_[i] += other.digits_[i];
  }

  /// Whether the sum, rounded once to a double, is at least `min_pts`.
  [[nodiscard]] bool reaches(std::int64_t min_pts) const {
    // A sum rounds up to the goal from halfway between it and the double below. Exactly halfway, it
    // does so only if the goal's last bit is 0.
    const auto goal = static_cast<double>(min_pts);
    ExactSum excess = *this;
    excess.add(-goal);
    excess.add((goal - std::nextafter(goal, 0.0)) / 2);
    if (std::bit_cast<std::uint64_t>(goal) % 2 != 0) excess.add(-0x1p-1074);
    std::int64_t carry = 0;
    for (const std::int64_t digit : excess.digits_) carry = (carry + digit) >> digit_bits;
    return carry >= 0;
  }

 private:
  // A digit holds 30 bits in a 64-bit integer. The spare bits absorb 2^32 additions, so carries are
  // only worked out in `reaches`.
  static constexpr unsigned digit_bits = 30;
  static constexpr std::uint64_t base = 1ULL << digit_bits;

  std::array<std::int64_t, (2046 / digit_bits) + 3> digits_{};
};

}  // namespace dbscan::detail
