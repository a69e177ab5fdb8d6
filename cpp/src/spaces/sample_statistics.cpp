#include "spaces/sample_statistics.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "base/quantile.hpp"

namespace dbscan::detail {

std::vector<double> centre_of(std::span<const double> sample, std::size_t dims) {
  DBSCAN_ASSERT(!sample.empty() && sample.size() % dims == 0);
  const std::size_t rows = sample.size() / dims;
  std::vector<double> column(std::min<std::size_t>(rows, 31));
  std::vector<double> centre(dims);
  for (std::size_t axis = 0; axis < dims; ++axis) {
    for (std::size_t i = 0; i < column.size(); ++i) {
      column[i] = sample[(i * rows / column.size() * dims) + axis];
    }
    centre[axis] = quantile(column, 0.5);
  }
  return centre;
}

bool takes_long_steps(std::span<const double> sample, std::size_t dims, double length) {
  std::vector<double> values;
  for (std::size_t i = 0; i < sample.size(); i += dims) values.push_back(sample[i]);
  std::ranges::sort(values);
  const auto short_step = [&](double a, double b) { return a < b && b - a < length / 16; };
  return std::ranges::adjacent_find(values) != values.end() &&
         std::ranges::adjacent_find(values, short_step) == values.end();
}

// The step starts at 1 or more, because the rows that a sample leaves out are then likely to fit.
std::optional<Lattice> Lattice::of(std::span<const double> sample, double least_step) {
  DBSCAN_ASSERT(least_step > 0);
  return Lattice(std::max(1.0, std::ldexp(2.0, std::ilogb(least_step))))
      .refined(sample, least_step);
}

std::optional<Lattice> Lattice::refined(std::span<const double> sample, double least_step) const {
  Lattice lattice = *this;
  while (!sample.empty()) {
    if (lattice.step_ < least_step) return std::nullopt;
    const std::size_t some = std::min<std::size_t>(sample.size(), 16);
    if (lattice.holds(sample.first(some))) {
      sample = sample.subspan(some);
    } else {
      lattice.step_ /= 2;
    }
  }
  return lattice;
}

// While a sum keeps the sign and the exponent of `shift`, its last bit is one step. So adding and
// subtracting `shift` rounds a value to the lattice. The tests are gathered as bits, so that
// compilers can vectorise the loop.
bool Lattice::holds(std::span<const double> values) const {
  constexpr unsigned fraction_bits = 52;
  static_assert(std::numeric_limits<double>::digits == fraction_bits + 1);
  const double shift = 0x1.8p52 * step_;
  std::uint64_t misses = 0;
  std::uint64_t changed_bits = 0;
  for (const double value : values) {
    const double sum = value + shift;
    misses |= std::bit_cast<std::uint64_t>((sum - shift) - value);
    changed_bits |= std::bit_cast<std::uint64_t>(sum) ^ std::bit_cast<std::uint64_t>(shift);
  }
  return misses == 0 && (changed_bits >> fraction_bits) == 0;
}

}  // namespace dbscan::detail
