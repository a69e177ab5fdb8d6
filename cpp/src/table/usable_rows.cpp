#include "table/usable_rows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/errors.hpp"
#include "table/checks.hpp"
#include "table/read_rows.hpp"

namespace dbscan::detail {
namespace {

const double* real_times(const Table& table) {
  const auto* times = std::get_if<RealTimes>(&table.constraints.times);
  return times != nullptr ? times->values : nullptr;
}

bool all_finite(const double* values, std::size_t first, std::size_t last) {
  return values == nullptr || all_usable(Points(values, last, 1), first, last);
}

bool all_rows_usable(const Table& table, std::size_t first, std::size_t last) {
  return all_usable(table.points, first, last) && all_finite(table.weights, first, last) &&
         all_finite(real_times(table), first, last);
}

/// Refuses an unusable row, unless it may be left out.
void refuse_or_leave_out(const Table& table, Row row, Nan nan) {
  std::vector<double> values(table.points.columns);
  read_rows(table.points, {&row, 1}, values.data(), values.size());
  const auto not_finite =
      std::ranges::find_if_not(values, [](double x) { return std::isfinite(x); });
  if (not_finite == values.end() && !all_usable(table.points, row, row + 1)) {
    refuse("points has an integer beyond 2^53 in row ", row, "; subtract an origin first");
  }
  if (nan == Nan::noise) return;
  const auto complain = [&](const char* argument, double value) {
    refuse(argument, " has ", std::isnan(value) ? "NaN" : "infinity", " in row ", row,
           "; remove such rows, or set nan to \"noise\" to label them -1");
  };
  if (not_finite != values.end()) complain("points", *not_finite);
  if (!all_finite(table.weights, row, row + 1)) complain("weights", table.weights[row]);
  if (!all_finite(real_times(table), row, row + 1)) complain("times", real_times(table)[row]);
  refuse_changed_input();
}

/// Lists the usable rows of [first, last) at `out`.
std::span<Row> list_usable(const Table& table, Row first, Row last, Nan nan, Row* out) {
  std::size_t count = 0;
  if (all_rows_usable(table, first, last)) {
    count = last - first;
    std::iota(out, out + count, first);
  } else {
    for (Row row = first; row < last; ++row) {
      out[count] = row;
      if (all_rows_usable(table, row, row + 1)) {
        ++count;
      } else if (nan == Nan::raise || table.points.scalar >= Scalar::int8) {
        refuse_or_leave_out(table, row, nan);
      }
    }
  }
  return {out, count};
}

}  // namespace

std::size_t useful_threads(const Points& points) {
  // Wider rows cost more each, and are compared with more of the others.
  const std::size_t rows_each = points.columns <= 3 ? 2000 : points.columns <= 32 ? 700 : 200;
  return points.rows / rows_each;
}

std::size_t rows_per_piece(std::size_t dims) {
  return std::max<std::size_t>(1, 16384 / std::max<std::size_t>(dims, 4));
}

RowList usable_rows(const Table& table, Nan nan, Team& team, const RowCheck& check) {
  const std::size_t n = table.points.rows;
  const std::size_t grain = rows_per_piece(table.points.columns);
  RowList listed{Buffer<Row>(n), 0};
  const auto list_piece = [&](std::size_t piece) {
    const std::size_t first = piece * grain;
    const auto rows =
        list_usable(table, static_cast<Row>(first), static_cast<Row>(std::min(first + grain, n)),
                    nan, &listed.rows[first]);
    if (check) check(rows);
    return rows.size();
  };

  constexpr std::size_t refused = SIZE_MAX;
  std::vector<std::size_t> sizes((n + grain - 1) / grain);
  team.for_each(sizes.size(), 1, [&](std::size_t piece) {
    try {
      sizes[piece] = list_piece(piece);
    } catch (const std::invalid_argument&) {
      // Threads find faults in any order, so the loop below finds the first one again.
      sizes[piece] = refused;
    }
  });
  std::vector<std::size_t> starts(sizes.size());
  for (std::size_t piece = 0; piece < sizes.size(); ++piece) {
    if (sizes[piece] == refused) sizes[piece] = list_piece(piece);
    starts[piece] = listed.size;
    listed.size += sizes[piece];
  }
  if (listed.size == n) return listed;

  RowList packed{Buffer<Row>(listed.size), listed.size};
  team.for_each(sizes.size(), 4, [&](std::size_t piece) {
    std::copy_n(&listed.rows[piece * grain], sizes[piece], packed.rows.data() + starts[piece]);
  });
  return packed;
}

}  // namespace dbscan::detail
