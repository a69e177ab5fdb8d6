#pragma once

#include <functional>
#include <span>

#include "parallel/team.hpp"
#include "table/row_list.hpp"
#include "table/table.hpp"

namespace dbscan::detail {

/// How many threads the work on these points can keep busy.
std::size_t useful_threads(const Points& points);

/// How many rows of `dims` values make a piece of work that is worth handing to a thread.
std::size_t rows_per_piece(std::size_t dims);

/// Refuses the first of some finite rows that a metric cannot measure.
using RowCheck = std::function<void(std::span<const Row>)>;

/// The rows that take part, in rising order. A row with a NaN or an infinity is left out or
/// refused, as `nan` says, and `check` sees the rest. A refusal names the first row at fault.
RowList usable_rows(const Table& table, Nan nan, Team& team, const RowCheck& check = nullptr);

}  // namespace dbscan::detail
