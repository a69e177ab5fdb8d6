#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "metrics/dataset.hpp"
#include "simd/kernels.hpp"
#include "spaces/float32/rounding.hpp"
#include "tree/tree.hpp"

namespace dbscan::detail {

/// Sketches serve the Euclidean norm alone. For the other two norms, the sieve rules out most pairs
/// of wide rows on one byte for each coordinate, before the float32 filter sees them.
///
/// It works on rounded coordinates. The bytes cover a window round their centre, and what lies
/// outside it is clamped, which never lengthens a distance.
class Sieve {
 public:
  /// A sieve for searches within `length`, if a sample shows that it saves more than it costs.
  static std::optional<Sieve> plan(const Dataset& data, std::span<const Row> rows,
                                   const Float32Rounding& rounding, double length);

  /// `sample` holds rounded rows of `dims` values, and `radius` is in their units.
  Sieve(std::span<const float> sample, std::size_t dims, Norm norm, float radius);

  [[nodiscard]] std::uint32_t byte_of(float coordinate, std::size_t axis) const;

  /// A pair within `radius` has bytes within this length of each other.
  [[nodiscard]] Octet limit_for(double radius) const;

  /// The bytes of the rounded rows of a tree, laid out as in `ColumnsView`.
  [[nodiscard]] Buffer<Octet> octets(const Tree& tree, const ColumnsView<float>& columns,
                                     Team& team) const;

  struct Side {
    const Tree& tree;
    const Buffer<Octet>& octets;
  };

  /// A filter that hands the pairs that may be within `radius` on to `next`.
  [[nodiscard]] std::unique_ptr<TileFilter> filter(Side queries, Side targets, double radius,
                                                   const TileFilter& next) const;

 private:
  [[nodiscard]] std::size_t width() const { return (centres_.size() + 7) / 8; }
  [[nodiscard]] double share_passed(std::span<const float> sample, float radius) const;

  Norm norm_;
  float steps_;                 // How many steps of a byte make a length of 1.
  std::vector<float> centres_;  // For each axis, where the centre lies among the bytes.
};

}  // namespace dbscan::detail
