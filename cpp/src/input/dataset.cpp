#include "input/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "input/checks.hpp"

namespace dbscan::detail {
namespace {

const double* real_times(const Dataset& data) {
  const auto* times = std::get_if<RealTimes>(&data.times);
  return times != nullptr ? times->values : nullptr;
}

bool all_finite(const double* values, std::size_t first, std::size_t last) {
  return values == nullptr || all_usable(Points(values, last, 1), first, last);
}

bool all_rows_usable(const Dataset& data, std::size_t first, std::size_t last) {
  return all_usable(data.points, first, last) && all_finite(data.weights, first, last) &&
         all_finite(real_times(data), first, last);
}

/// Refuses an unusable row, unless it may be left out.
void judge_unusable(const Dataset& data, Row row, Nan nan) {
  std::vector<double> values(data.points.columns);
  read_rows(data.points, {&row, 1}, values.data(), values.size());
  const auto flawed = std::ranges::find_if_not(values, [](double x) { return std::isfinite(x); });
  if (flawed == values.end() && !all_usable(data.points, row, row + 1)) {
    refuse("points has an integer beyond 2^53 in row ", row, "; subtract an origin first");
  }
  if (nan == Nan::noise) return;
  const auto complain = [&](const char* argument, double value) {
    refuse(argument, " has ", std::isnan(value) ? "NaN" : "infinity", " in row ", row,
           "; remove such rows, or set nan to \"noise\" to label them -1");
  };
  if (flawed != values.end()) complain("points", *flawed);
  if (!all_finite(data.weights, row, row + 1)) complain("weights", data.weights[row]);
  complain("times", real_times(data)[row]);
}

/// Lists the usable rows of [first, last) at `out`.
std::span<Row> select(const Dataset& data, Row first, Row last, Nan nan, Row* out) {
  std::size_t count = 0;
  if (all_rows_usable(data, first, last)) {
    count = last - first;
    std::iota(out, out + count, first);
  } else {
    for (Row row = first; row < last; ++row) {
      out[count] = row;
      if (all_rows_usable(data, row, row + 1)) {
        ++count;
      } else if (nan == Nan::raise || data.points.scalar >= Scalar::int8) {
        judge_unusable(data, row, nan);
      }
    }
  }
  data.formula->check(data.points, {out, count});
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

Selection usable_rows(const Dataset& data, Nan nan, Team& team) {
  const std::size_t n = data.points.rows;
  const std::size_t grain = rows_per_piece(data.points.columns);
  Selection selection{Buffer<Row>(n), 0};
  const auto select_piece = [&](std::size_t first) {
    return select(data, static_cast<Row>(first), static_cast<Row>(std::min(first + grain, n)), nan,
                  &selection.rows[first]);
  };

  std::vector<std::span<Row>> pieces((n + grain - 1) / grain);
  team.for_each(pieces.size(), 1, [&](std::size_t i) {
    try {
      pieces[i] = select_piece(i * grain);
    } catch (const std::invalid_argument&) {
      pieces[i] = {};  // Threads find faults in any order. The loop below meets the first one.
    }
  });
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const auto piece = pieces[i].data() != nullptr ? pieces[i] : select_piece(i * grain);
    if (selection.size != i * grain) std::ranges::copy(piece, &selection.rows[selection.size]);
    selection.size += piece.size();
  }
  return selection;
}

std::vector<Row> remove_loners(const Dataset& data, Selection& rows, double reach,
                               std::int64_t min_pts, Team& team) {
  if (data.formula->zero_row_distance() <= reach) return {};
  std::atomic<bool> any = false;
  team.for_each(rows.size, 4096, [&](std::size_t i) {
    if (is_zero_row(data.points, rows.rows[i])) any.store(true, std::memory_order_relaxed);
  });
  if (!any) return {};
  std::vector<Row> core;
  const Row* end = std::remove_if(rows.rows.data(), rows.rows.data() + rows.size, [&](Row row) {
    const bool loner = is_zero_row(data.points, row);
    if (loner && data.weight(row) >= static_cast<double>(min_pts)) core.push_back(row);
    return loner;
  });
  rows.size = static_cast<std::size_t>(end - rows.rows.data());
  return core;
}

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
