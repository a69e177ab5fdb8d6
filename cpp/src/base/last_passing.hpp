#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

namespace dbscan::detail {

/// The largest double that `passes`, a test that holds from 0 up to some value and not beyond.
/// It takes a few steps if `guess` is a few roundings away, and at most 128.
template <class Test>
double last_passing(double guess, const Test& passes) {
  // Doubles that are not negative are in the same order as their bits. So this is a search over
  // integers: steps that double find an interval round the answer, and bisection does the rest.
  constexpr auto top = std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity());
  const auto test = [&](std::uint64_t bits) {
    return bits == 0 || (bits <= top && passes(std::bit_cast<double>(bits)));
  };
  std::uint64_t low = std::min(std::bit_cast<std::uint64_t>(guess), top);
  std::uint64_t high = low;
  if (test(low)) {
    for (std::uint64_t step = 1; test(high = low + step); step *= 2) low = high;
  } else {
    for (std::uint64_t step = 1; !test(low = high - std::min(step, high)); step *= 2) high = low;
  }
  while (high - low > 1) {
    const std::uint64_t middle = low + ((high - low) / 2);
    (test(middle) ? low : high) = middle;
  }
  return std::bit_cast<double>(low);
}

}  // namespace dbscan::detail
