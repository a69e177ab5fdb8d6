#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "base/buffer.hpp"
#include "base/mask.hpp"
#include "parallel/team.hpp"

namespace dbscan::detail {

/// Stream compaction. It numbers those items of [0, size) that pass `keep(i)` from 0, in their
/// order, and calls `move(i, number)` for each. Both run in parallel. `keep` is called once for
/// each item, before any call of `move`. Returns how many items were kept.
template <class Keep, class Move>
std::size_t compact(std::size_t size, Team& team, const Keep& keep, const Move& move) {
  constexpr std::size_t masks_per_piece = 128;
  const std::size_t mask_count = (size + leaf_capacity - 1) / leaf_capacity;
  Buffer<Mask> masks(mask_count);
  std::vector<std::size_t> starts((mask_count / masks_per_piece) + 2);
  team.for_ranges(mask_count, masks_per_piece, [&](std::size_t first, std::size_t last) {
    std::size_t kept = 0;
    for (std::size_t i = first; i < last; ++i) {
      const std::size_t start = i * leaf_capacity;
      masks[i] = slots_where(first_slots(std::min(leaf_capacity, size - start)),
                             [&](unsigned slot) { return keep(start + slot); });
      kept += count(masks[i]);
    }
    starts[(first / masks_per_piece) + 1] = kept;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  team.for_ranges(mask_count, masks_per_piece, [&](std::size_t first, std::size_t last) {
    std::size_t number = starts[first / masks_per_piece];
    for (std::size_t i = first; i < last; ++i) {
      for_slots(masks[i], [&](unsigned slot) { move((i * leaf_capacity) + slot, number++); });
    }
  });
  return starts.back();
}

}  // namespace dbscan::detail
