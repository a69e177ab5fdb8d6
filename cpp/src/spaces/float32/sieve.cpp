#include "spaces/float32/sieve.hpp"

#include <algorithm>

namespace dbscan::detail {
namespace {

// Below these, a sieve costs more to make than it saves.
constexpr std::size_t least_dims = 16;
constexpr std::size_t least_rows = 400;

class SieveFilter final : public TileFilter {
 public:
  SieveFilter(const SieveSpec& spec, const TileFilter& next) : spec_(spec), next_(next) {}

  void compare(NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile) const override {
    kernels_.sift(spec_, leaf, rows, other, columns, tile);
    if (tile.hit == 0) return;
    Mask near = 0;
    for_slots(tile.hit, [&](unsigned row) { near |= tile.near[row]; });
    next_.compare(leaf, tile.hit, other, near, tile);
  }

 private:
  const Kernels& kernels_ = best_kernels();
  SieveSpec spec_;
  const TileFilter& next_;
};

}  // namespace

std::optional<Sieve> Sieve::plan(const Dataset& data, std::span<const Row> rows,
                                 const Float32Rounding& rounding, double length) {
  const std::size_t dims = data.dims();
  const Norm norm = data.formula->norm();
  if (norm == Norm::l2 || !rounding.period.empty() || dims < least_dims ||
      rows.size() < least_rows) {
    return std::nullopt;
  }
  const auto values =
      data.transformed(sample_of(rows, std::min<std::size_t>(rows.size() / 16, 64)));
  std::vector<float> sample(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) sample[i] = rounding(values[i], i % dims);
  const auto radius = static_cast<float>(length * rounding.scale);
  Sieve sieve(sample, dims, norm, radius);
  return sieve.share_passed(sample, radius) < 1.0 / 16 ? std::optional(std::move(sieve))
                                                       : std::nullopt;
}

Sieve::Sieve(std::span<const float> sample, std::size_t dims, Norm norm, float radius)
    : norm_(norm) {
  DBSCAN_ASSERT(norm != Norm::l2 && radius > 0);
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

  // The 256 values of a byte span the whole sample, unless their steps would then be so long that
  // rounding widens the search by over 5%.
  const auto summed_axes = static_cast<float>(norm == Norm::l1 ? dims : 1);
  steps_ = std::max(255 / std::max(extent, radius / summed_axes), 20 * summed_axes / radius);
  for (std::size_t axis = 0; axis < dims; ++axis) {
    const float below = smaller(-lows[axis] * steps_, 255.0F);
    const float above = smaller(highs[axis] * steps_, 255.0F);
    centres_.push_back((255 + below - above) / 2);
  }
}

std::uint32_t Sieve::byte_of(float coordinate, std::size_t axis) const {
  const float place = smaller(larger((coordinate * steps_) + centres_[axis], 0.0F), 255.5F);
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(place));
}

// Rounding down to a byte adds less than one step to each difference. The window lies within 256
// steps of the centre, so the three float32 roundings of each of the two coordinates add at most
// 6 * 256 * 2^-24 of a step, and the deciding formula's rounding is smaller still.
Octet Sieve::limit_for(double radius) const {
  constexpr double steps_each = 1.001;
  static_assert(steps_each > 1 + (2 * 6 * 256 * double{float32_rounding}));
  const double slack = steps_each * static_cast<double>(norm_ == Norm::l1 ? centres_.size() : 1);
  return static_cast<Octet>((radius * steps_) + slack);
}

double Sieve::share_passed(std::span<const float> sample, float radius) const {
  const std::size_t dims = centres_.size();
  const std::size_t rows = sample.size() / dims;
  std::vector<std::uint8_t> bytes(sample.size());
  for (std::size_t i = 0; i < sample.size(); ++i) {
    bytes[i] = static_cast<std::uint8_t>(byte_of(sample[i], i % dims));
  }
  std::size_t passed = 0;
  for (std::size_t a = 0; a < sample.size(); a += dims) {
    for (std::size_t b = 0; b < a; b += dims) {
      with_norm(norm_, [&](auto norm) {
        int length = 0;
        for (std::size_t i = 0; i < dims; ++i) {
          length = add_axis<norm()>(length, bytes[a + i] - bytes[b + i]);
        }
        passed += static_cast<Octet>(length) <= limit_for(radius) ? 1 : 0;
      });
    }
  }
  return static_cast<double>(2 * passed) / static_cast<double>(rows * (rows - 1));
}

Buffer<Octet> Sieve::octets(const Tree& tree, const ColumnsView<float>& columns, Team& team) const {
  Buffer<Octet> made((tree.size() * width()) + leaf_capacity);
  std::fill_n(&made[tree.size() * width()], leaf_capacity, 0);
  tree.for_leaves(team, [&](NodeId id) {
    const Node leaf = tree[id];
    Octet* const first = &made[leaf.first * width()];
    std::fill_n(first, leaf.size * width(), 0);
    const float* column = columns.values + (leaf.first * columns.dims);
    for (std::size_t axis = 0; axis < columns.dims; ++axis, column += leaf.size) {
      Octet* const out = first + (axis / 8 * leaf.size);
      for (std::size_t slot = 0; slot < leaf.size; ++slot) {
        out[slot] |= Octet{byte_of(column[slot], axis)} << (axis % 8 * 8);
      }
    }
  });
  return made;
}

std::unique_ptr<TileFilter> Sieve::filter(Side queries, Side targets, double radius,
                                          const TileFilter& next) const {
  const auto view = [&](Side side) {
    return ColumnsView<Octet>{side.tree.nodes(), side.octets.data(), nullptr, width()};
  };
  return std::make_unique<SieveFilter>(
      SieveSpec{view(queries), view(targets), limit_for(radius), norm_}, next);
}

}  // namespace dbscan::detail
