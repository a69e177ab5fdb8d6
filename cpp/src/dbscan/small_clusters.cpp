#include "dbscan/small_clusters.hpp"

#include <atomic>
#include <vector>

namespace dbscan::detail {

std::size_t drop_small_clusters(Output output, std::size_t rows, std::size_t n_clusters,
                                std::size_t min_size, Team& team) {
  if (min_size <= 1) return n_clusters;
  constexpr std::size_t grain = 16384;
  constexpr std::uint32_t dropped = UINT32_MAX;

  // First each cluster's size, then its new number. Counting stops at `min_size`, so threads only
  // read the counters of the large clusters that they all meet.
  std::vector<std::atomic<std::uint32_t>> clusters(n_clusters);
  team.for_each(rows, grain, [&](std::size_t row) {
    if (output.labels[row] == noise) return;
    auto& size = clusters[static_cast<std::size_t>(output.labels[row])];
    if (size.load(std::memory_order_relaxed) < min_size) {
      size.fetch_add(1, std::memory_order_relaxed);
    }
  });
  std::uint32_t kept = 0;
  for (auto& cluster : clusters) {
    cluster.store(cluster >= min_size ? kept++ : dropped, std::memory_order_relaxed);
  }
  team.for_each(rows, grain, [&](std::size_t row) {
    if (output.labels[row] == noise) return;
    const std::uint32_t number = clusters[static_cast<std::size_t>(output.labels[row])];
    output.labels[row] = number == dropped ? noise : number;
    if (number == dropped && output.core != nullptr) output.core[row] = 0;
  });
  return kept;
}

}  // namespace dbscan::detail
