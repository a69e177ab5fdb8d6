#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/options.hpp>
#include <vector>

#include "run/team.hpp"

namespace dbscan::detail {

/// What two rows need, besides a short distance, to be neighbours: that neither is ignored, and
/// that their times and groups agree.
class RowFilter {
 public:
  /// Refuses or ignores the rows whose weight or time is not finite.
  RowFilter(std::size_t rows, const Options& options, Team& team);

  /// Only under `Nan::noise`. Threads may ignore different rows at once.
  void ignore(std::size_t row) { ignored_[row] = 1; }

  [[nodiscard]] bool allows(std::size_t a, std::size_t b) const {
    return allows_all_ || agree(a, b);
  }

 private:
  [[nodiscard]] bool agree(std::size_t a, std::size_t b) const;

  const Options& options_;
  bool allows_all_;
  std::vector<std::uint8_t> ignored_;
};

}  // namespace dbscan::detail
