#include <algorithm>
#include <bit>
#include <limits>

#include "base/assert.hpp"
#include "base/norm.hpp"
#include "tree/keys.hpp"

namespace dbscan::detail {
namespace {

/// The bits of a key that each axis gets.
constexpr unsigned bits_each(std::size_t dims) { return 30 / static_cast<unsigned>(dims); }

/// Moves bit i of `x` to bit `i * Dims`: first in runs of 8 bits, then of 4, and so on.
template <std::size_t Dims, unsigned Run = 8>
Key spread(Key x) {
  if constexpr (Dims == 1 || Run == 0) {
    return x;
  } else {
    constexpr Key kept = [] {
      Key mask = 0;
      for (unsigned i = 0; i < bits_each(Dims); ++i) {
        mask |= 1U << ((i / Run * Run * Dims) + (i % Run));
      }
      return mask;
    }();
    return spread<Dims, Run / 2>((x | (x << (Run * (Dims - 1)))) & kept);
  }
}

}  // namespace

std::size_t MortonKeys::sample_size(std::size_t rows) {
  return std::clamp<std::size_t>(rows / 16, 32, 512);
}

// Rows outside the sample's cube fall in its outermost cells, and get new keys if they crowd there.
MortonKeys::MortonKeys(std::span<const double> sample, std::size_t dims) : dims_(dims) {
  DBSCAN_ASSERT(dims >= 1 && dims <= most_dims && sample.size() >= dims);
  double half_side = std::numeric_limits<double>::min();
  for (std::size_t axis = 0; axis < dims; ++axis) {
    double low = sample[axis];
    double high = low;
    for (std::size_t i = axis; i < sample.size(); i += dims) {
      low = smaller(low, sample[i]);
      high = larger(high, sample[i]);
    }
    corner_[axis] = low;
    half_side = larger(half_side, (high / 2) - (low / 2));
  }
  inverse_side_ = 0.5 / half_side;
}

std::size_t MortonKeys::axis_of(Key /*key*/, Key bit) const {
  return dims_ - 1 - (static_cast<std::size_t>(std::countr_zero(bit)) % dims_);
}

template <std::size_t Dims>
void MortonKeys::interleave(const double* coordinates, std::span<Key> keys) const {
  constexpr auto cells = static_cast<double>(1U << bits_each(Dims));
  const auto corner = corner_;
  const double inverse_side = inverse_side_;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    Key key = 0;
    for (std::size_t axis = 0; axis < Dims; ++axis) {
      const double cell = (coordinates[(i * Dims) + axis] - corner[axis]) * inverse_side * cells;
      const auto inside = static_cast<std::int32_t>(smaller(larger(cell, 0.0), cells - 1));
      key = (key << 1U) | spread<Dims>(static_cast<Key>(inside));
    }
    keys[i] = key;
  }
}

void MortonKeys::operator()(const double* coordinates, std::span<Key> keys) const {
  if (dims_ == 1) interleave<1>(coordinates, keys);
  if (dims_ == 2) interleave<2>(coordinates, keys);
  if (dims_ == 3) interleave<3>(coordinates, keys);
  if (dims_ == 4) interleave<4>(coordinates, keys);
}

}  // namespace dbscan::detail
