#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "features/sparse_rows.hpp"

namespace dbscan::detail {

/// One row's unit filter vector, spread over a small hash table. A product with it takes one lookup
/// for each entry of the other row, which is several times quicker than the deciding formula.
class QueryVector {
 public:
  [[nodiscard]] bool empty() const { return table_ == nullptr; }

  /// An entry whose slot is taken is left out, and only its length is kept.
  void assign(const SparseRows& table, Row row) {
    table_ = &table;
    row_ = row;
    const auto [columns, values] = table.entries(row);
    const std::size_t wanted =
        std::clamp<std::size_t>(std::bit_ceil(64 * columns.size()), 1024, 1U << 15U);
    if (wanted > slots_.size()) slots_.resize(wanted);
    shift_ = 32 - std::countr_zero(slots_.size());
    double squares = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const double value = table.unit_value(row, values[i]);
      Slot& slot = slots_[slot_of(columns[i])];
      if (slot.value == 0) {
        slot = {columns[i], static_cast<float>(value)};
      } else {
        squares += value * value;
      }
    }
    left_out_ = std::sqrt(squares);
  }

  void clear() {
    if (empty()) return;
    for (const std::uint32_t column : table_->entries(row_).columns)
      slots_[slot_of(column)].value = 0;
    table_ = nullptr;
  }

  /// At least the cosine with a row that is not empty, up to float32 rounding.
  [[nodiscard]] double cosine_bound(const SparseRows& table, Row row) const {
    const std::size_t size = table_->entries(row_).columns.size();
    if (table.entries(row).columns.size() > (16 * size) + 64)
      return cosine_with_long_row(table, row);
    return left_out_ + table.product(row, [&](std::uint32_t column) {
      // A mask chooses the value, since a branch here could not be predicted.
      const Slot slot = slots_[slot_of(column)];
      return std::bit_cast<float>(std::bit_cast<std::uint32_t>(slot.value) &
                                  -std::uint32_t{slot.column == column});
    });
  }

 private:
  struct Slot {
    std::uint32_t column;
    float value;  // It is 0 if the slot is free.
  };

  [[nodiscard]] std::size_t slot_of(std::uint32_t column) const {
    return (column * 0x9E3779B9U) >> shift_;
  }

  /// A few binary searches cost far less than a walk along the long row.
  [[nodiscard]] double cosine_with_long_row(const SparseRows& table, Row row) const {
    const auto ours = table_->entries(row_);
    const auto theirs = table.entries(row);
    double cosine = 0;
    for (std::size_t i = 0; i < ours.columns.size(); ++i) {
      const auto found = std::ranges::lower_bound(theirs.columns, ours.columns[i]);
      if (found == theirs.columns.end() || *found != ours.columns[i]) continue;
      cosine += table_->unit_value(row_, ours.values[i]) *
                table.unit_value(row, theirs.values[found - theirs.columns.begin()]);
    }
    return cosine;
  }

  const SparseRows* table_ = nullptr;
  Row row_ = 0;
  std::vector<Slot> slots_;
  int shift_ = 0;
  double left_out_ = 0;
};

}  // namespace dbscan::detail
