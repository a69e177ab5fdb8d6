#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace dbscan {

/// The most rows that one call takes.
inline constexpr std::size_t max_rows = 4'000'000'000;

/// The type of each value in a table, in the machine's byte order.
enum class Scalar : std::uint8_t {
  float16,
  float32,
  float64,
  int8,
  int16,
  int32,
  int64,  ///< Must be within 2^53 of zero, so that float64 holds it exactly.
  uint8,
  uint16,
  uint32,
  uint64,  ///< Must be at most 2^53.
};

/// A read-only view of a table with one point a row. It owns nothing, and needs no alignment.
struct Points {
  /// Rows of `dims` adjacent values, `row_bytes` apart. By default the rows are adjacent too.
  /// For an array of structs, pass `&array[0].x` and `sizeof(array[0])`.
  Points(const float* values, std::size_t n, std::size_t dims, std::size_t row_bytes = 0)
      : Points(values, Scalar::float32, n, dims, stride(row_bytes, dims * sizeof(float)),
               sizeof(float)) {}

  Points(const double* values, std::size_t n, std::size_t dims, std::size_t row_bytes = 0)
      : Points(values, Scalar::float64, n, dims, stride(row_bytes, dims * sizeof(double)),
               sizeof(double)) {}

  /// Any type and any layout. Strides are in bytes, and may be zero or negative.
  Points(const void* values, Scalar type, std::size_t n, std::size_t dims, std::ptrdiff_t row_bytes,
         std::ptrdiff_t column_bytes)
      : data(values),
        scalar(type),
        rows(n),
        columns(dims),
        row_stride(row_bytes),
        column_stride(column_bytes) {}

  const void* data;
  Scalar scalar;
  std::size_t rows;
  std::size_t columns;
  std::ptrdiff_t row_stride;
  std::ptrdiff_t column_stride;

 private:
  static std::ptrdiff_t stride(std::size_t given, std::size_t packed) {
    return static_cast<std::ptrdiff_t>(given != 0 ? given : packed);
  }
};

}  // namespace dbscan

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
