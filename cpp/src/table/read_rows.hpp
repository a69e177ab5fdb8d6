#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <dbscan/points.hpp>
#include <span>
#include <type_traits>

#include "base/ids.hpp"

namespace dbscan::detail {

/// Calls `work` with `dims`, as a compile-time constant if it is small, so that loops unroll.
template <class Work>
void with_dims(std::size_t dims, const Work& work) {
  switch (dims) {
    case 2:
      return work(std::integral_constant<std::size_t, 2>());
    case 3:
      return work(std::integral_constant<std::size_t, 3>());
    default:
      return work(dims);
  }
}

/// Writes the values of `rows` to `out` as float64, each row `stride` values after the last.
/// If `ahead` is given, it also prefetches as many of the rows that are listed there.
void read_rows(const Points& points, std::span<const Row> rows, double* out, std::size_t stride,
               const Row* ahead = nullptr);

/// Whether float64 holds every value in rows [first, last) as an exact, finite number.
bool all_usable(const Points& points, std::size_t first, std::size_t last);

/// Whether every value in rows [first, last) is zero or has a magnitude from `least` to `most`.
bool all_in_range(const Points& points, std::size_t first, std::size_t last, double least,
                  double most);

/// Orders two rows by the first column in which they differ.
std::partial_ordering compare_rows(const Points& points, Row a, Row b);

bool is_zero_row(const Points& points, Row row);

/// The size of one value.
std::size_t bytes_of(Scalar scalar);

/// Writes the values of `rows` to `out`, adjacent and in their own type.
void copy_rows(const Points& points, std::span<const Row> rows, std::byte* out);

}  // namespace dbscan::detail
