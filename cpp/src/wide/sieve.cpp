#include "wide/sieve.hpp"

#include <algorithm>

namespace dbscan::detail {

SievePlan::SievePlan(std::span<const float> sample, std::size_t dims, Norm norm) : norm_(norm) {
  std::vector<float> lows(dims);
  std::vector<float> highs(dims);
  float extent = 0;
  for (std::size_t i = 0; i < sample.size(); i += dims) {
    for (std::size_t axis = 0; axis < dims; ++axis) {
      lows[axis] = smaller(lows[axis], sample[i + axis]);
      highs[axis] = larger(highs[axis], sample[i + axis]);
    }
  }
  for (std::size_t axis = 0; axis < dims; ++axis) extent = larger(extent, highs[axis] - lows[axis]);

  // The window takes in the sample, unless rounding would then widen the search by over 5%.
  const auto summed_axes = static_cast<float>(norm == Norm::l1 ? dims : 1);
  steps_ = std::max(255 / std::max(extent, 1 / summed_axes), 20 * summed_axes);
  for (std::size_t axis = 0; axis < dims; ++axis) {
    const float below = smaller(-lows[axis] * steps_, 255.0F);
    const float above = smaller(highs[axis] * steps_, 255.0F);
    zeros_.push_back((255 + below - above) / 2);
  }
}

std::uint32_t SievePlan::byte_of(float coordinate, std::size_t axis) const {
  const float place = smaller(larger((coordinate * steps_) + zeros_[axis], 0.0F), 255.5F);
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(place));
}

// Rounding down adds less than a step to each difference. The window lies within 256 steps of the
// centre, so there float32 adds under 2^-13 more, and the deciding formula less still.
Octet SievePlan::limit_for(double length) const {
  const double slack = 1.001 * static_cast<double>(norm_ == Norm::l1 ? zeros_.size() : 1);
  return static_cast<Octet>((length * steps_) + slack);
}

bool SievePlan::pays(std::span<const float> sample) const {
  const std::size_t dims = zeros_.size();
  const std::size_t rows = sample.size() / dims;
  std::vector<std::uint8_t> bytes(sample.size());
  for (std::size_t i = 0; i < sample.size(); ++i)
    bytes[i] = static_cast<std::uint8_t>(byte_of(sample[i], i % dims));
  std::size_t passed = 0;
  for (std::size_t a = 0; a < sample.size(); a += dims) {
    for (std::size_t b = 0; b < a; b += dims) {
      with_norm(norm_, [&](auto norm) {
        int length = 0;
        for (std::size_t i = 0; i < dims; ++i)
          length = add_axis<norm()>(length, bytes[a + i] - bytes[b + i]);
        passed += static_cast<Octet>(length) <= limit_for(1) ? 1 : 0;
      });
    }
  }
  return 16 * passed < rows * (rows - 1) / 2;
}

Buffer<Octet> SievePlan::octets(const Tree& tree, const ColumnsView<float>& columns,
                                Team& team) const {
  Buffer<Octet> made((tree.size() * width()) + leaf_capacity);
  std::fill_n(&made[tree.size() * width()], leaf_capacity, 0);
  tree.for_leaves(team, [&](NodeId id) {
    const Node leaf = tree[id];
    Octet* const first = &made[leaf.first * width()];
    std::fill_n(first, leaf.size * width(), 0);
    const float* column = columns.values + (leaf.first * columns.dims);
    for (std::size_t axis = 0; axis < columns.dims; ++axis, column += leaf.size) {
      Octet* const out = first + (axis / 8 * leaf.size);
      for (std::size_t slot = 0; slot < leaf.size; ++slot)
        out[slot] |= Octet{byte_of(column[slot], axis)} << (axis % 8 * 8);
    }
  });
  return made;
}

SieveSpec SievePlan::spec(const Tree& queries, const Octet* query_octets, const Tree& targets,
                          const Octet* target_octets, double length) const {
  return {{queries.nodes(), query_octets, nullptr, width()},
          {targets.nodes(), target_octets, nullptr, width()},
          limit_for(length),
          norm_};
}

}  // namespace dbscan::detail
