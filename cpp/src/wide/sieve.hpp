#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "index/tree.hpp"
#include "kernels/filter.hpp"

namespace dbscan::detail {

/// Sketches serve the Euclidean norm alone. For the other two, the sieve rules out most pairs of
/// wide rows on a byte for each coordinate, before the float32 filter meets them.
///
/// Lengths are the float32 plan's, in which the search radius is 1. The bytes cover a window round
/// its centre, and what lies outside is clamped, which never lengthens a distance.
class SievePlan {
 public:
  /// `sample` holds rounded rows of `dims` values.
  SievePlan(std::span<const float> sample, std::size_t dims, Norm norm);

  /// Whether it rules out enough pairs of such a sample to save more than it costs.
  [[nodiscard]] bool pays(std::span<const float> sample) const;

  /// The bytes of the rounded rows of a tree, laid out as in `ColumnsView`.
  [[nodiscard]] Buffer<Octet> octets(const Tree& tree, const ColumnsView<float>& columns,
                                     Team& team) const;

  /// The sieve that keeps all pairs within `length`.
  [[nodiscard]] SieveSpec spec(const Tree& queries, const Octet* query_octets, const Tree& targets,
                               const Octet* target_octets, double length) const;

 private:
  [[nodiscard]] std::size_t width() const { return (zeros_.size() + 7) / 8; }
  [[nodiscard]] std::uint32_t byte_of(float coordinate, std::size_t axis) const;
  [[nodiscard]] Octet limit_for(double length) const;

  Norm norm_;
  float steps_;               // In a length of 1.
  std::vector<float> zeros_;  // For each axis, the byte of the centre.
};

}  // namespace dbscan::detail
