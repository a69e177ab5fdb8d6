// Our own mathematical functions keep their stated errors, beside those of long double.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "metrics/portable_math.hpp"
#include "simd/kernels.hpp"

using namespace dbscan::detail;

namespace {

constexpr long double rounding = 0x1p-53L;

std::mt19937_64 seeded(unsigned seed) { return std::mt19937_64(seed); }

double uniform(std::mt19937_64& random, double low, double high) {
  return low + ((high - low) * static_cast<double>(random() >> 11U) * 0x1p-53);
}

}  // namespace

TEST_SUITE_BEGIN("contract");

TEST_CASE("portable_pow is accurate, and exact for whole powers that fit") {
  auto random = seeded(1);
  long double worst = 0;
  for (int i = 0; i < 20'000; ++i) {
    const double p = std::exp2(uniform(random, -4, 9));
    const double exponent = uniform(random, -1, 1) * std::min(900 / p, i % 2 == 0 ? 900.0 : 1.0);
    const double x = std::exp2(exponent);
    const long double error = (portable_pow(x, p) / std::pow(static_cast<long double>(x), p)) - 1;
    worst = std::max(worst, std::abs(error) / std::max({1.0, p, std::abs(p * exponent)}));
  }
  CHECK(worst < 8 * rounding);
  CHECK(portable_pow(3, 3) + portable_pow(4, 3) + portable_pow(5, 3) == portable_pow(6, 3));
  CHECK(portable_pow(3, 33) == 5'559'060'566'555'523);
  CHECK(portable_pow(0, 1.5) == 0);
  CHECK(portable_pow(1, 1.5) == 1);
  CHECK(portable_pow(1e300, 1.5) == HUGE_VAL);
}

TEST_CASE("angle_of_chord is accurate, and never falls") {
  auto random = seeded(2);
  std::vector<double> chords{0x1p-5, 1};  // Its method changes at these two.
  for (int i = 0; i < 5000; ++i) {
    chords.push_back(uniform(random, 0, 2));
    chords.push_back(std::exp2(uniform(random, -40, 0)));
  }
  long double worst = 0;
  bool rises = true;
  for (const double chord : chords) {
    const double angle = angle_of_chord(chord);
    worst = std::max(worst, std::abs((angle / (2 * std::asin(chord / 2.0L))) - 1));
    rises = rises && angle_of_chord(std::nextafter(chord, 0.0)) <= angle &&
            angle <= angle_of_chord(std::nextafter(chord, 3.0));
  }
  CHECK(worst < 8 * rounding);
  CHECK(rises);
  CHECK(angle_of_chord(0) == 0);
  CHECK(angle_of_chord(2) == std::numbers::pi);
}

TEST_CASE("cos_and_sin is accurate, and gives the baseline's bits") {
  auto random = seeded(3);
  std::vector<double> degrees{-360, -270, -180, -90, 0, 90, 180, 270};
  while (degrees.size() < 8000) degrees.push_back(uniform(random, -360, 360));
  const auto results_of = [&](const Kernels& kernels) {
    std::array results{degrees, degrees};
    kernels.cos_and_sin(degrees.data(), degrees.size(), results[0].data(), results[1].data());
    return results;
  };
  const auto [cosines, sines] = results_of(best_kernels());
  long double worst = 0;
  for (std::size_t i = 0; i < degrees.size(); ++i) {
    const long double angle = degrees[i] * std::numbers::pi_v<long double> / 180;
    worst = std::max(
        {worst, std::abs(cosines[i] - std::cos(angle)), std::abs(sines[i] - std::sin(angle))});
  }
  CHECK(worst < 16 * rounding);
  for (std::size_t i = 0; i < 8; ++i) CHECK(std::abs(cosines[i]) + std::abs(sines[i]) == 1);
  CHECK((results_of(baseline_kernels) == std::array{cosines, sines}));
}

TEST_CASE("power_sum is within its stated error") {
  auto random = seeded(4);
  long double worst = 0;
  for (int i = 0; i < 3000; ++i) {
    const double p = i % 4 == 0 ? 1024 : std::exp2(uniform(random, 0, 10));
    const std::size_t dims = i % 16 == 0 ? 300 : 1 + (random() % 20);
    // The terms are about equal, so that their errors add up, and their sum is near 1.
    const double typical = std::pow(static_cast<double>(dims), -1 / p);
    const std::vector<double> origin(dims);
    std::vector<double> row(dims);
    long double exact = 0;
    for (double& x : row) {
      x = typical * (1 + (uniform(random, -1, 1) / p));
      exact += std::pow(static_cast<long double>(x), p);
    }
    const double sum = best_kernels().power_sum(
        {row.data(), origin.data(), dims, nullptr, 1, static_cast<float>(p), HUGE_VAL});
    worst = std::max(worst, std::abs(sum - exact) / std::max(exact, 1.0L));
  }
  CHECK(worst < 0x1p-12L);
}

TEST_SUITE_END();
