#include "table/row_list.hpp"

#include <algorithm>

namespace dbscan::detail {

std::vector<Row> sample_of(std::span<const Row> rows, std::size_t count) {
  if (count >= rows.size()) return {rows.begin(), rows.end()};
  std::vector<Row> sample(count);
  const double step = static_cast<double>(rows.size()) / static_cast<double>(count);
  const auto whole_step = static_cast<std::uint64_t>(step);
  std::uint32_t jitter = 0;
  for (std::size_t i = 0; i < count; ++i) {
    jitter += 0x9E3779B9U;  // The golden ratio, as a fraction of 2^32.
    const auto start = static_cast<std::size_t>(step * static_cast<double>(i));
    sample[i] =
        rows[std::min<std::size_t>(start + ((whole_step * jitter) >> 32U), rows.size() - 1)];
  }
  return sample;
}

}  // namespace dbscan::detail
