#pragma once

#include <cstddef>
#include <random>
#include <utility>
#include <vector>

namespace dbscan::detail {

/// Pairs of different numbers below `size`, which must be at least 2. They are the same every time.
inline std::vector<std::pair<std::size_t, std::size_t>> sample_pairs(std::size_t size,
                                                                     std::size_t count) {
  std::mt19937_64 random(size);
  std::vector<std::pair<std::size_t, std::size_t>> pairs(count);
  for (auto& [a, b] : pairs) {
    a = random() % size;
    b = (a + 1 + (random() % (size - 1))) % size;
  }
  return pairs;
}

}  // namespace dbscan::detail
