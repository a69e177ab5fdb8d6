#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace dbscan::detail {

/// Writes the places of `keys` in rising order of the keys, and of the places among equal keys.
inline void stable_order(std::span<const std::uint32_t> keys, std::uint32_t* order) {
  constexpr std::size_t short_row = 32;
  const auto size = static_cast<std::uint32_t>(keys.size());
  // Most rows are short, and counting the lower keys takes no branch that could be mispredicted.
  if (size <= short_row) {
    std::uint64_t taken = 0;
    for (std::uint32_t i = 0; i < size; ++i) {
      std::uint32_t lower = 0;
      for (const std::uint32_t key : keys) lower += key < keys[i] ? 1 : 0;
      while (((taken >> lower) & 1U) != 0) ++lower;
      taken |= std::uint64_t{1} << lower;
      order[lower] = i;
    }
    return;
  }
  std::vector<std::uint64_t> with_places(size);
  for (std::uint32_t i = 0; i < size; ++i) with_places[i] = (std::uint64_t{keys[i]} << 32U) | i;
  std::ranges::sort(with_places);
  for (std::uint32_t i = 0; i < size; ++i) order[i] = static_cast<std::uint32_t>(with_places[i]);
}

}  // namespace dbscan::detail
