#pragma once

// The C library's functions round differently from one CPU to the next, and labels must not. These
// use only the operations that IEEE 754 rounds exactly, in a fixed order.

namespace dbscan::detail {

/// `x` to the power `p`, for x >= 0 and p > 0. A whole power is exact if float64 can hold it.
/// Otherwise the relative error is a few roundings times the larger of p and |p log2(x)|.
double portable_pow(double x, double p);

/// The angle in radians under a chord of the unit circle, to within a few roundings. It never falls
/// as the chord grows, and it is pi from a chord of 2 up.
double angle_of_chord(double chord);

}  // namespace dbscan::detail
