#pragma once

// The powers of two that keep squares within the range of float64. They are part of the deciding
// formulas, for dense and sparse rows alike.

namespace dbscan::detail {

/// A power of two that brings the square of `length` well within range. A term that then
/// overflows is too large to pass, and one that underflows is too small to change the sum.
inline double scale_for_length(double length) {
  if (length < 0x1p-400) return 0x1p600;
  return length > 0x1p400 ? 0x1p-600 : 1;
}

/// The same for a row whose squares add up to `total`.
inline double scale_for_squares(double total) {
  if (total < 0x1p-800) return 0x1p600;
  return total > 0x1p800 ? 0x1p-600 : 1;
}

}  // namespace dbscan::detail
