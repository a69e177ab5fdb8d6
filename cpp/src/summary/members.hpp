#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "base/errors.hpp"
#include "base/ids.hpp"
#include "parallel/team.hpp"

namespace dbscan::detail {

/// The rows of each cluster in rising order, from a parallel counting sort of the labels.
class Members {
 public:
  /// The list is followed by this many valid rows, so that readers can prefetch past its end.
  static constexpr std::size_t padding = 64;

  /// Only `rows` are sorted, and they must rise. `core` may be null.
  Members(std::span<const Row> rows, const std::int64_t* labels, const std::uint8_t* core,
          std::size_t n_clusters, Team& team)
      : starts_(n_clusters + 1), n_core_(n_clusters) {
    // Each block of rows has its own counts, so there are few blocks if there are many clusters.
    const std::size_t blocks =
        std::clamp<std::size_t>(rows.size() / (n_clusters + 1), 1, team.size());
    std::vector<std::vector<Count>> counts(blocks);
    const auto for_clustered_rows = [&](const auto& work) {
      team.for_each(blocks, 1, [&](std::size_t block) {
        counts[block].resize(n_clusters);
        Count* own = counts[block].data();
        const std::size_t last = rows.size() * (block + 1) / blocks;
        for (std::size_t i = rows.size() * block / blocks; i < last; ++i) {
          const auto label = static_cast<std::uint64_t>(labels[rows[i]]);
          if (label < n_clusters) work(rows[i], own[label]);
        }
      });
    };

    for_clustered_rows([&](Row row, Count& count) {
      ++count.rows;
      count.core += core != nullptr && core[row] != 0 ? 1 : 0;
    });
    // Each count of rows becomes the place at which its block starts to write that cluster.
    Row total = 0;
    for (std::size_t cluster = 0; cluster < n_clusters; ++cluster) {
      for (std::vector<Count>& block : counts) {
        total += std::exchange(block[cluster].rows, total);
        n_core_[cluster] += block[cluster].core;
      }
      starts_[cluster + 1] = total;
    }
    rows_ = Buffer<Row>(total + padding);
    std::fill_n(&rows_[total], padding, 0);
    for_clustered_rows([&](Row row, Count& count) { rows_[count.rows++] = row; });
  }

  [[nodiscard]] std::span<const Row> of(std::size_t cluster) const {
    return {&rows_[starts_[cluster]], starts_[cluster + 1] - starts_[cluster]};
  }
  [[nodiscard]] Row n_core(std::size_t cluster) const { return n_core_[cluster]; }

 private:
  struct Count {
    Row rows;
    Row core;
  };

  Buffer<Row> rows_;
  std::vector<Row> starts_;
  std::vector<Row> n_core_;
};

}  // namespace dbscan::detail
