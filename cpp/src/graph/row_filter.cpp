#include "graph/row_filter.hpp"

#include <variant>

#include "table/checks.hpp"
#include "table/usable_rows.hpp"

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
  const RowList usable = usable_rows(Table(points, options), options.nan, team);
  for (std::size_t i = 0; i < usable.size; ++i) ignored_[usable.rows[i]] = 0;
}

bool RowFilter::agree(std::size_t a, const Options& others, std::size_t b) const {
  const Constraints ours{options_.times, options_.groups};
  const Constraints theirs{others.times, others.groups};
  return ignored_[a] == 0 && theirs.allow(static_cast<Row>(b), ours, static_cast<Row>(a));
}

}  // namespace dbscan::detail
