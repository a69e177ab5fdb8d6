#pragma once

// The sums of powers that settle the close calls of Minkowski's formula.

#include "simd/tiles.hpp"

namespace dbscan::detail {
namespace {

/// The sum for one pair, in float32, with the axes in the lanes.
///
/// Its error: take each function of xsimd to be within 8 roundings. The exponent of a term between
/// 2^-60 and 2^60 is then off by less than 2^-14, and rounding its base changes the term by a share
/// of p * 2^-24. A larger term decides alone, and all the smaller ones that a row can have add up
/// to less than 2^-30.
DBSCAN_KERNEL double power_sum(PowerSumSpec pair) {
  using V = Vec<float>;
  constexpr std::size_t batch = 128;
  double total = 0;
  for (std::size_t first = 0; first < pair.dims && total <= pair.enough; first += batch) {
    const std::size_t size = smaller(batch, pair.dims - first);
    float bases[batch + V::size];
    V(0).store_unaligned(bases + (size / V::size * V::size));
    // Compilers vectorise this. xsimd has no step from two vectors of doubles to one of floats.
    for (std::size_t i = 0; i < size; ++i) {
      double length = magnitude(pair.a[first + i] - pair.b[first + i]);
      if (pair.period != nullptr) length = shorter_way(length, length, pair.period[first + i]);
      bases[i] = static_cast<float>(length * pair.scale);
    }
    V sums(0);
    for (std::size_t i = 0; i < size; i += V::size) {
      const V base = clip(V::load_unaligned(bases + i), V(0x1p-100F), V(0x1p100F));
      sums += exp2(clip(log2(base) * pair.p, V(-100), V(100)));
    }
    total += reduce_add(sums);
  }
  return total;
}

/// Takes the same steps as `portable_pow` does for a whole power, so it rounds alike.
Vec<double> whole_power(const Vec<double>& x, unsigned p) {
  Vec<double> product = x;
  for (unsigned next = (0x80000000U >> std::countl_zero(p)) / 2; next != 0; next /= 2) {
    product *= product;
    if ((p & next) != 0) product *= x;
  }
  return product;
}

/// The lanes that are surely within the radius, and those that are surely not.
struct Verdicts {
  Mask in;
  Mask out;
};

/// Judges the pairs of one row with a vector of columns, from the column `first` on. Only the
/// lanes in `wanted` need a verdict.
///
/// The formula accepts a pair if its longest difference is within the radius, and its sum of powers
/// is within the radius's power. If only one axis differs, the first test is enough. With a whole
/// power, our sum is the formula's own times a power of two, unless a term underflows. Otherwise
/// each term near the limit has an exponent below `most_p`, which either side gets to within a few
/// roundings, so the two sums differ by far less than `margin`.
Verdicts judge_powers(const PowerTileSpec& spec, const TileSide<double>& a, unsigned row,
                      const TileSide<double>& b, unsigned first, Mask wanted) {
  using V = Vec<double>;
  constexpr double margin = 0x1p-20;
  static_assert(margin > 64 * PowerTileSpec::most_p * 0x1p-53);
  static_assert(PowerTileSpec::most_p < 1000, "no power of a number below 2 may overflow");
  const auto whole_p = static_cast<unsigned>(spec.p);
  const bool is_whole = whole_p == spec.p;
  const auto length_along = [&](std::size_t axis) {
    const V length = abs(V::load_unaligned(b.values + (axis * b.size) + first) -
                         V(a.values[(axis * a.size) + row]));
    return spec.period != nullptr ? shorter_way(length, length, V(spec.period[axis])) : length;
  };

  V longest(0);
  V differing(0);
  for (std::size_t axis = 0; axis < b.dims; ++axis) {
    const V length = length_along(axis);
    longest = max(longest, length);
    differing += select(length > V(0), V(1), V(0));
  }
  const Mask too_long = (longest > V(spec.radius)).mask();
  const Mask along_one_axis = (differing <= V(1)).mask() & ~too_long;
  if ((wanted & ~(too_long | along_one_axis)) == 0) return {along_one_axis, too_long};

  V sum(0);
  V::batch_bool_type is_inexact(!is_whole);
  for (std::size_t axis = 0; axis < b.dims; ++axis) {
    const V length = length_along(axis);
    const V base = length * spec.scale;
    const V term =
        is_whole ? whole_power(base, whole_p) : exp2(log2(clip(base, V(0x1p-200), V(2))) * spec.p);
    sum += term;
    is_inexact = is_inexact | ((length > V(0)) & (term < V(0x1p-1000)));
  }
  const V doubt = select(is_inexact, V(spec.limit * margin), V(0));
  return {along_one_axis | ((sum <= V(spec.limit) - doubt).mask() & ~too_long),
          too_long | (sum > V(spec.limit) + doubt).mask()};
}

DBSCAN_KERNEL void settle_powers(const PowerTileSpec& spec, NodeId leaf, NodeId other, Tile& tile) {
  const TileSide<double> a(spec.queries, leaf, tile.hit);
  const TileSide<double> b(spec.targets, other, all_slots);
  // A vector of wide rows costs as much as settling several of its pairs one at a time.
  const std::size_t least_calls =
      1 + (b.dims / (static_cast<unsigned>(spec.p) == spec.p ? 64 : 12));
  tile.hit = slots_where(tile.hit, [&](unsigned row) {
    for (Mask close = tile.near[row] ^ tile.sure[row]; close != 0;) {
      const unsigned first = lowest(close);
      const Mask calls = close & (first_slots(Vec<double>::size) << first);
      close &= ~calls;
      if (count(calls) < least_calls) continue;
      const Verdicts verdicts = judge_powers(spec, a, row, b, first, calls >> first);
      tile.sure[row] |= (verdicts.in << first) & calls;
      tile.near[row] &= ~((verdicts.out << first) & calls);
    }
    return tile.near[row] != 0;
  });
}

}  // namespace
}  // namespace dbscan::detail
