#include "table/read_rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/assert.hpp"
#include "base/buffer.hpp"
#include "base/errors.hpp"
#include "base/prefetch.hpp"

namespace dbscan::detail {
namespace {

struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    // Copying the fields into a float's gives a value that is 2^112 times too small, whether it is
    // subnormal or not.
    const std::uint32_t sign = (bits & 0x8000U) << 16U;
    const std::uint32_t rest = (bits & 0x7FFFU) << 13U;
    const std::uint32_t not_finite = (bits & 0x7C00U) == 0x7C00U ? 0x7F800000U : 0;
    return static_cast<double>(std::bit_cast<float>(sign | rest | not_finite)) * 0x1p112;
  }
};

/// Calls `work` with a value of the C++ type that `scalar` names.
template <class Work>
auto with_type(Scalar scalar, const Work& work) {
  switch (scalar) {
    case Scalar::float16:
      return work(Half{});
    case Scalar::float32:
      return work(float{});
    case Scalar::float64:
      return work(double{});
    case Scalar::int8:
      return work(std::int8_t{});
    case Scalar::int16:
      return work(std::int16_t{});
    case Scalar::int32:
      return work(std::int32_t{});
    case Scalar::int64:
      return work(std::int64_t{});
    case Scalar::uint8:
      return work(std::uint8_t{});
    case Scalar::uint16:
      return work(std::uint16_t{});
    case Scalar::uint32:
      return work(std::uint32_t{});
    case Scalar::uint64:
      return work(std::uint64_t{});
  }
  refuse("points has the unknown scalar type ", static_cast<int>(scalar));
}

const std::byte* start_of(const Points& points, std::size_t row) {
  return static_cast<const std::byte*>(points.data) +
         (static_cast<std::ptrdiff_t>(row) * points.row_stride);
}

/// Calls `take(i, value)` for `count` values, in a loop that vectorises if they are adjacent.
template <class T, class Count, class Take>
void for_values(const std::byte* start, Count count, std::ptrdiff_t stride, const Take& take) {
  const auto walk = [&](auto step) {
    for (std::size_t i = 0; i < count; ++i) {
      T value;
      std::memcpy(&value, start + (static_cast<std::ptrdiff_t>(i) * step), sizeof value);
      take(i, value);
    }
  };
  constexpr std::integral_constant<std::ptrdiff_t, sizeof(T)> adjacent;
  stride == adjacent ? walk(adjacent) : walk(stride);
}

/// Returns 1 for a value that cannot be used, else 0. A NaN or an infinity has all its exponent
/// bits set, so adding one to the exponent carries into the sign bit.
template <class T>
std::uint32_t is_unusable(T value) {
  constexpr std::int64_t exact = std::int64_t{1} << 53U;
  if constexpr (std::is_same_v<T, double>) {
    const auto high = static_cast<std::uint32_t>(std::bit_cast<std::uint64_t>(value) >> 32U);
    return ((high & 0x7FF00000U) + 0x00100000U) >> 31U;
  } else if constexpr (std::is_same_v<T, float>) {
    return ((std::bit_cast<std::uint32_t>(value) & 0x7F800000U) + 0x00800000U) >> 31U;
  } else if constexpr (std::is_same_v<T, Half>) {
    return ((value.bits & 0x7C00U) + 0x0400U) >> 15U;
  } else {
    return std::cmp_greater(value, exact) || std::cmp_less(value, -exact);
  }
}

/// Whether `fails(value)` is 0 for every value in rows [first, last). It reads them in the
/// order that suits their layout.
template <class Fails>
bool none_fails(const Points& points, std::size_t first, std::size_t last, const Fails& fails) {
  return with_type(points.scalar, [&]<class T>(T) {
    std::uint32_t failures = 0;
    const auto scan = [&](const std::byte* start, std::size_t count, std::ptrdiff_t stride) {
      std::uint32_t found = 0;
      for_values<T>(start, count, stride, [&](std::size_t, T value) { found |= fails(value); });
      failures |= found;
    };
    const auto columns = static_cast<std::ptrdiff_t>(points.columns);
    if (points.row_stride == columns * points.column_stride) {
      scan(start_of(points, first), (last - first) * points.columns, points.column_stride);
    } else if (last - first > points.columns) {
      for (std::ptrdiff_t column = 0; column < columns; ++column) {
        scan(start_of(points, first) + (column * points.column_stride), last - first,
             points.row_stride);
      }
    } else {
      for (std::size_t row = first; row < last; ++row) {
        scan(start_of(points, row), points.columns, points.column_stride);
      }
    }
    return failures == 0;
  });
}

}  // namespace

void read_rows(const Points& points, std::span<const Row> rows, double* out, std::size_t stride,
               const Row* ahead) {
  DBSCAN_ASSERT(stride >= points.columns || rows.size() <= 1);
  with_type(points.scalar, [&]<class T>(T) {
    with_dims(points.columns, [&, points](auto dims) {
      for (const Row row : rows) {
        DBSCAN_ASSERT(row < points.rows);
        if (ahead != nullptr) {
          const std::byte* start = start_of(points, *ahead++);
          prefetch(start);
          prefetch(start + (static_cast<std::ptrdiff_t>(dims - 1) * points.column_stride));
        }
        for_values<T>(start_of(points, row), dims, points.column_stride,
                      [&](std::size_t i, T value) { out[i] = static_cast<double>(value); });
        out += stride;
      }
    });
  });
}

bool all_usable(const Points& points, std::size_t first, std::size_t last) {
  return none_fails(points, first, last, [](auto value) { return is_unusable(value); });
}

bool all_in_range(const Points& points, std::size_t first, std::size_t last, double least,
                  double most) {
  // Every type but float64 lies within the range of float32.
  if (points.scalar != Scalar::float64 && least <= 0x1p-149 && most >= 0x1p128) return true;
  return none_fails(points, first, last, [=](auto value) {
    const double size = std::abs(static_cast<double>(value));
    return static_cast<std::uint32_t>((size != 0 && size < least) || size > most);
  });
}

std::partial_ordering compare_rows(const Points& points, Row a, Row b) {
  Scratch<double, 256> values(2 * points.columns);
  read_rows(points, std::array{a, b}, values.data(), points.columns);
  const double* second = values.data() + points.columns;
  const auto [ours, theirs] = std::mismatch(second - points.columns, second, second);
  return ours == second ? std::partial_ordering::equivalent : *ours <=> *theirs;
}

bool is_zero_row(const Points& points, Row row) {
  return with_type(points.scalar, [&]<class T>(T) {
    bool zero = true;
    const std::byte* value = start_of(points, row);
    for (std::size_t i = 0; zero && i < points.columns; ++i, value += points.column_stride) {
      for_values<T>(value, 1U, 0, [&](std::size_t, T x) { zero = static_cast<double>(x) == 0; });
    }
    return zero;
  });
}

std::size_t bytes_of(Scalar scalar) {
  return with_type(scalar, [](auto value) { return sizeof value; });
}

void copy_rows(const Points& points, std::span<const Row> rows, std::byte* out) {
  with_type(points.scalar, [&]<class T>(T) {
    for (const Row row : rows) {
      for_values<T>(start_of(points, row), points.columns, points.column_stride,
                    [&](std::size_t i, T value) {
                      std::memcpy(out + (i * sizeof value), &value, sizeof value);
                    });
      out += points.columns * sizeof(T);
    }
  });
}

}  // namespace dbscan::detail
