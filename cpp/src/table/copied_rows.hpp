#pragma once

#include <span>

#include "parallel/team.hpp"
#include "table/row_list.hpp"
#include "table/table.hpp"

namespace dbscan::detail {

/// A copy of some rows of a table, with their times and groups but not their weights.
class CopiedRows {
 public:
  CopiedRows(const Table& given, std::span<const Row> rows, Team& team);

  /// Row i of this table is a copy of `rows[i]`.
  [[nodiscard]] const Table& table() const { return table_; }

 private:
  Buffer<std::byte> values_;
  Buffer<std::int64_t> groups_;
  Buffer<double> real_times_;
  Buffer<std::int64_t> integer_times_;
  Table table_;
};

}  // namespace dbscan::detail
