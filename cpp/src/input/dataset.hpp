#pragma once

#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <span>
#include <vector>

#include "input/table.hpp"
#include "metrics/formula.hpp"
#include "run/buffer.hpp"
#include "run/team.hpp"

namespace dbscan::detail {

/// The caller's arrays, and the formula that measures them. It owns nothing.
struct Dataset {
  Dataset(const Points& given, const Options& options, const Formula& measure)
      : points(given),
        formula(&measure),
        weights(options.weights),
        times(options.times),
        groups(options.groups) {}

  /// The number of coordinates that `read` gives for each row.
  [[nodiscard]] std::size_t dims() const { return formula->dims(); }

  /// Writes `rows` as the formula places them, each `stride` values after the last.
  void read(std::span<const Row> rows, double* out, std::size_t stride,
            const Row* ahead = nullptr) const {
    read_rows(points, rows, out, stride, ahead);
    formula->place(out, rows.size(), stride);
  }

  /// What `read` gives for a few rows, with no gaps between them.
  [[nodiscard]] std::vector<double> placed(std::span<const Row> rows) const {
    std::vector<double> values(rows.size() * dims());
    read(rows, values.data(), dims());
    return values;
  }

  [[nodiscard]] double weight(Row row) const { return weights != nullptr ? weights[row] : 1; }

  Points points;
  const Formula* formula;
  const double* weights;
  Times times;
  const std::int64_t* groups;
};

/// Some of a table's rows, in any order.
struct Selection {
  [[nodiscard]] std::span<const Row> span() const { return {rows.data(), size}; }

  Buffer<Row> rows;
  std::size_t size = 0;
};

/// How many threads the work on these points can keep busy.
std::size_t useful_threads(const Points& points);

/// How many rows of `dims` values make a piece of work that is worth handing to a thread.
std::size_t rows_per_piece(std::size_t dims);

/// The rows that take part. A row with a NaN or an infinity is left out or refused, as `nan` says,
/// and one that the formula cannot place is refused. A refusal names the first such row.
Selection usable_rows(const Dataset& data, Nan nan, Team& team);

/// Takes the loners out of `rows`: the zero rows, if the formula puts them beyond `reach` of all
/// others. No search could tell one from another. Returns those whose own weight makes them core.
std::vector<Row> remove_loners(const Dataset& data, Selection& rows, double reach,
                               std::int64_t min_pts, Team& team);

/// Up to `count` of `rows`, spread evenly but with no period that sorted data could share.
std::vector<Row> sample_of(std::span<const Row> rows, std::size_t count);

}  // namespace dbscan::detail
