#include "precomputed/row_filter.hpp"

#include <algorithm>
#include <cmath>

#include "input/checks.hpp"
#include "input/dataset.hpp"

namespace dbscan::detail {

RowFilter::RowFilter(std::size_t rows, const Options& options, Team& team)
    : options_(options),
      allows_all_(options.nan == Nan::raise && options.groups == nullptr &&
                  std::holds_alternative<std::monostate>(options.times)),
      ignored_(rows, 1) {
  // The checks for points serve here too, with every row at the origin.
  const double origin = 0;
  const Points points(&origin, Scalar::float64, rows, 1, 0, 0);
  check_options(points, options);
  const Selection usable =
      usable_rows(Dataset(points, options, Formula(Norm::l1, 1, 1)), options.nan, team);
  for (std::size_t i = 0; i < usable.size; ++i) ignored_[usable.rows[i]] = 0;
}

bool RowFilter::agree(std::size_t a, const Options& others, std::size_t b) const {
  if (ignored_[a] != 0) return false;
  if (options_.groups != nullptr && options_.groups[a] != others.groups[b]) return false;
  if (const auto* real = std::get_if<RealTimes>(&options_.times)) {
    return std::abs(real->values[a] - std::get<RealTimes>(others.times).values[b]) <= real->eps;
  }
  if (const auto* whole = std::get_if<IntegerTimes>(&options_.times)) {
    const auto [early, late] =
        std::minmax(whole->values[a], std::get<IntegerTimes>(others.times).values[b]);
    return static_cast<std::uint64_t>(late) - static_cast<std::uint64_t>(early) <= whole->eps;
  }
  return true;
}

}  // namespace dbscan::detail
