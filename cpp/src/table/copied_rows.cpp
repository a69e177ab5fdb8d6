#include "table/copied_rows.hpp"

#include "table/read_rows.hpp"
#include "table/usable_rows.hpp"

namespace dbscan::detail {

CopiedRows::CopiedRows(const Table& given, std::span<const Row> rows, Team& team) : table_(given) {
  const Points& points = given.points;
  const std::size_t value_bytes = bytes_of(points.scalar);
  const std::size_t row_bytes = value_bytes * points.columns;
  values_ = Buffer<std::byte>(rows.size() * row_bytes);
  team.for_ranges(
      rows.size(), rows_per_piece(points.columns), [&](std::size_t first, std::size_t last) {
        copy_rows(points, rows.subspan(first, last - first), &values_[first * row_bytes]);
      });
  table_.points =
      Points(values_.data(), points.scalar, rows.size(), points.columns,
             static_cast<std::ptrdiff_t>(row_bytes), static_cast<std::ptrdiff_t>(value_bytes));
  table_.weights = nullptr;

  const auto copy_column = [&]<class T>(const T*& values, Buffer<T>& storage) {
    storage = Buffer<T>(rows.size());
    team.for_each(rows.size(), rows_per_piece(1),
                  [&](std::size_t i) { storage[i] = values[rows[i]]; });
    values = storage.data();
  };
  Constraints& constraints = table_.constraints;
  if (constraints.groups != nullptr) copy_column(constraints.groups, groups_);
  if (auto* times = std::get_if<RealTimes>(&constraints.times)) {
    copy_column(times->values, real_times_);
  }
  if (auto* times = std::get_if<IntegerTimes>(&constraints.times)) {
    copy_column(times->values, integer_times_);
  }
}

}  // namespace dbscan::detail
