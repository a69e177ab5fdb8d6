#include "summary/statistics.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "metrics/portable_math.hpp"
#include "summary/members.hpp"

namespace dbscan::detail {
namespace {

using std::numbers::pi;

// Sums are taken over pieces of this many rows and then joined in order. So they round alike
// whether one thread takes a cluster or many do.
constexpr std::size_t piece_rows = 2048;
// Rows are read this many at a time, while the next as many are prefetched.
constexpr std::size_t batch_rows = Members::padding / 2;

bool is_on_globe(Metric metric) { return metric == Metric::geo || metric == Metric::haversine; }

/// `std::atan2`, with the same bits on every CPU.
double angle_of(double y, double x) {
  const double length = std::sqrt((x * x) + (y * y));
  if (length == 0) return 0;
  const double across = 1 - (std::abs(x) / length);
  const double up = y / length;
  const double acute = angle_of_chord(std::sqrt((across * across) + (up * up)));
  return std::copysign(x < 0 ? pi - acute : acute, y);
}

}  // namespace

void ClusterStatistics::Totals::merge(const Totals& later) {
  for (std::size_t axis = 0; axis < low.size(); ++axis) {
    low[axis] = std::min(low[axis], later.low[axis]);
    high[axis] = std::max(high[axis], later.high[axis]);
  }
  for (std::size_t axis = 0; axis < offsets.size(); ++axis) offsets[axis] += later.offsets[axis];
  weight += later.weight;
}

void ClusterStatistics::Distances::merge(const Distances& later) {
  furthest = std::max(furthest, later.furthest);
  if (later.nearest < nearest || nearest_row == no_point) {
    nearest = later.nearest;
    nearest_row = later.nearest_row;
  }
}

ClusterStatistics::ClusterStatistics(const Dataset& data, Metric metric, Summary& summary,
                                     Team* team)
    : data_(data),
      metric_(metric),
      summary_(summary),
      team_(team),
      columns_(data.points.columns),
      dims_(data.dims()),
      circles_(columns_),
      point_(dims_),
      nothing_{std::vector(columns_, HUGE_VAL), std::vector(columns_, -HUGE_VAL),
               std::vector(dims_, 0.0)} {
  if (is_on_globe(metric)) {
    const double half_turn = metric == Metric::geo ? 180 : pi;
    circles_[1] = {-half_turn, 2 * half_turn};
  } else if (!data.formula->has_plain_differences()) {
    for (std::size_t axis = 0; axis < columns_; ++axis)
      circles_[axis].period = data.formula->period()[axis];
  }
}

/// Calls `add(batch, values, result)` for each batch of rows. `values` holds them as they are in
/// the table, `dims_` apart. `part` is only working space.
template <class Result, class Add>
void ClusterStatistics::reduce(std::span<const Row> rows, Result& total, Result& part,
                               const Result& nothing, const Add& add) const {
  const auto add_piece = [&](std::size_t piece, Result& result) {
    const std::size_t last = std::min((piece + 1) * piece_rows, rows.size());
    Scratch<double, 16 * batch_rows> values(std::min(batch_rows, rows.size()) * dims_);
    result = nothing;
    for (std::size_t first = piece * piece_rows; first < last; first += batch_rows) {
      const auto batch = rows.subspan(first, std::min(batch_rows, last - first));
      read_rows(data_.points, batch, values.data(), dims_, batch.data() + batch_rows);
      add(batch, values.data(), result);
    }
  };
  const std::size_t pieces = (rows.size() + piece_rows - 1) / piece_rows;
  if (team_ == nullptr) {
    add_piece(0, total);
    for (std::size_t piece = 1; piece < pieces; ++piece) {
      add_piece(piece, part);
      total.merge(part);
    }
    return;
  }
  std::vector<Result> parts(pieces);
  team_->for_each(pieces, 1, [&](std::size_t piece) {
    Result own;  // Neighbouring parts would share a cache line.
    add_piece(piece, own);
    parts[piece] = std::move(own);
  });
  total = parts[0];
  for (const Result& later : std::span(parts).subspan(1)) total.merge(later);
}

void ClusterStatistics::describe(std::size_t cluster, std::span<const Row> rows) {
  // Offsets from the first row lose no precision far from the origin. They are shrunk by a power
  // of two, which rounds nothing, so that their sum cannot overflow.
  const double shrink = 0.5 / static_cast<double>(std::bit_ceil(rows.size()));
  data_.read(rows.first(1), point_.data(), dims_);
  reduce(rows, total_, part_, nothing_,
         [&](std::span<const Row> batch, double* values, Totals& totals) {
           add_totals(batch, values, shrink, totals);
         });
  summary_.weight[cluster] = total_.weight;
  for (std::size_t axis = 0, cell = cluster * columns_; axis < columns_; ++axis, ++cell) {
    summary_.low[cell] = total_.low[axis];
    summary_.high[cell] = total_.high[axis];
    summary_.extent[cell] = total_.high[axis] - total_.low[axis];
  }
  find_centre(cluster, rows.size(), shrink);
  measure_round_circles(cluster, rows);
  measure_from_centre(cluster, rows);
  find_first_and_last(cluster, rows);
}

void ClusterStatistics::add_totals(std::span<const Row> rows, double* values, double shrink,
                                   Totals& totals) const {
  const std::size_t end = rows.size() * dims_;
  for (std::size_t axis = 0; axis < columns_; ++axis) {
    const Circle circle = circles_[axis];
    double low = totals.low[axis];
    double high = totals.high[axis];
    for (std::size_t i = axis; i < end; i += dims_) {
      const double x = circle.period == HUGE_VAL ? values[i] : circle.wrapped(values[i]);
      low = smaller(low, x);
      high = larger(high, x);
    }
    totals.low[axis] = low;
    totals.high[axis] = high;
  }
  data_.formula->transform(values, rows.size(), dims_);
  for (std::size_t axis = 0; axis < dims_; ++axis) {
    const double first = point_[axis] * shrink;
    double sum = 0;
    for (std::size_t i = axis; i < end; i += dims_) sum += (values[i] * shrink) - first;
    totals.offsets[axis] += sum;
  }
  double weight = 0;
  for (const Row row : rows) weight += data_.weight(row);
  totals.weight += weight;
}

void ClusterStatistics::find_centre(std::size_t cluster, std::size_t size, double shrink) {
  std::vector<double>& mean = total_.offsets;
  for (std::size_t axis = 0; axis < dims_; ++axis)
    mean[axis] = 2 * ((point_[axis] / 2) + (mean[axis] / static_cast<double>(size) / (2 * shrink)));

  double* centre = &summary_.centre[cluster * columns_];
  if (metric_ == Metric::cosine) data_.formula->transform(mean.data(), 1, dims_);
  if (!is_on_globe(metric_)) {
    std::ranges::copy(mean, centre);
    return;
  }
  const double unit = metric_ == Metric::geo ? 180 / pi : 1;
  centre[0] = unit * angle_of(mean[2], std::sqrt((mean[0] * mean[0]) + (mean[1] * mean[1])));
  centre[1] = unit * angle_of(mean[1], mean[0]);
  if (columns_ == 3) centre[2] = std::clamp(mean[3] * earth_radius, total_.low[2], total_.high[2]);
  // The way to a unit vector and back would move a lone place by a rounding.
  if (total_.low[0] == total_.high[0] && total_.low[1] == total_.high[1])
    std::copy_n(total_.low.begin(), 2, centre);
}

/// A cluster that spans less than half of a circle has its widest gap across the wall, so what was
/// measured along the line stands.
void ClusterStatistics::measure_round_circles(std::size_t cluster, std::span<const Row> rows) {
  for (std::size_t axis = 0, cell = cluster * columns_; axis < columns_; ++axis, ++cell) {
    const Circle circle = circles_[axis];
    if (summary_.extent[cell] <= circle.period / 2) continue;
    Points column = data_.points;
    column.data = static_cast<const std::byte*>(column.data) +
                  (static_cast<std::ptrdiff_t>(axis) * column.column_stride);
    column.columns = 1;
    std::vector<double> values(rows.size());
    read_rows(column, rows, values.data(), 1, rows.data() + batch_rows);
    for (double& x : values) x = circle.wrapped(x);

    const Arc arc = circle.arc_of(values);
    summary_.low[cell] = arc.low;
    summary_.high[cell] = arc.high;
    summary_.extent[cell] = arc.length;
    if (!is_on_globe(metric_)) summary_.centre[cell] = arc.mean;
  }
}

void ClusterStatistics::measure_from_centre(std::size_t cluster, std::span<const Row> rows) {
  const Formula& formula = *data_.formula;
  std::copy_n(&summary_.centre[cluster * columns_], columns_, point_.data());
  formula.transform(point_.data(), 1, dims_);
  Distances total;
  Distances part;
  reduce(rows, total, part, Distances(),
         [&](std::span<const Row> batch, double* values, Distances& found) {
           formula.transform(values, batch.size(), dims_);
           for (std::size_t i = 0; i < batch.size(); ++i) {
             const double distance = formula.distance(point_.data(), values + (i * dims_));
             found.merge({distance, distance, batch[i]});
           }
         });
  summary_.central_row[cluster] = total.nearest_row;
  summary_.radius[cluster] = formula.eps_for(total.furthest);
}

void ClusterStatistics::find_first_and_last(std::size_t cluster, std::span<const Row> rows) {
  summary_.first_row[cluster] = rows.front();
  summary_.last_row[cluster] = rows.back();
  data_.constraints.for_times([&](const auto& times) {
    const auto [first, last] =
        std::ranges::minmax_element(rows, {}, [&](Row row) { return times[row]; });
    summary_.first_row[cluster] = *first;
    summary_.last_row[cluster] = *last;
  });
}

}  // namespace dbscan::detail
