#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/options.hpp>
#include <vector>

#include "parallel/team.hpp"

namespace dbscan::detail {

/// What two rows need, besides a short distance, to be neighbours: that neither is ignored, and
/// that their times and groups agree.
class RowFilter {
 public:
  /// Refuses or ignores the rows whose weight or time is not finite.
  RowFilter(std::size_t rows, const Options& options, Team& team);

  /// Leaves a row out, which only `Nan::noise` permits. Threads may ignore different rows at once.
  void ignore(std::size_t row) { ignored_[row] = 1; }

  [[nodiscard]] bool allows(std::size_t a, std::size_t b) const {
    return allows_all_ || (ignored_[b] == 0 && agree(a, options_, b));
  }

  /// The same for one of these rows and a row of an earlier fit, whose options were `fitted`.
  [[nodiscard]] bool allows(std::size_t row, const Options& fitted, std::size_t fitted_row) const {
    return allows_all_ || agree(row, fitted, fitted_row);
  }

 private:
  [[nodiscard]] bool agree(std::size_t a, const Options& others, std::size_t b) const;

  const Options& options_;
  bool allows_all_;
  std::vector<std::uint8_t> ignored_;
};

}  // namespace dbscan::detail
