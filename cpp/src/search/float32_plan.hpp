#pragma once

#include <optional>
#include <span>
#include <vector>

#include "index/columns.hpp"
#include "input/dataset.hpp"
#include "wide/sieve.hpp"

namespace dbscan::detail {

/// The kernels filter on `(x - centre) * scale` in float32.
///
/// Each query has its own error band, so that an outlier's wide one costs the others nothing. In
/// `few_dims` that would cost too much, and the band of the furthest corner serves all.
struct Float32Plan {
  /// Clamping keeps squares finite, and never lengthens a distance.
  [[nodiscard]] float rounded(double x, std::size_t axis) const {
    return smaller(larger(static_cast<float>((x - centre[axis]) * scale), -0x1p50F), 0x1p50F);
  }

  [[nodiscard]] bool shares_band() const { return centre.size() <= few_dims; }

  /// The rounded rows of a tree, unless they lie too far apart for a band that they must share.
  [[nodiscard]] std::optional<Columns<float>> columns(const Dataset& data, const Tree& tree,
                                                      Team& team) const;

  std::vector<double> centre;
  double scale;
  std::vector<float> period;  // The formula's, scaled.
  std::optional<SievePlan> sieve;
};

/// There is no plan if float32 cannot resolve `radius` at the distance where most rows lie.
std::optional<Float32Plan> plan_float32(const Dataset& data, std::span<const Row> rows,
                                        double radius);

/// A factor on a length that covers the rounding of a float32 sum of `dims` terms, and the
/// deciding formula's, twice over.
inline float float32_margin(std::size_t dims) { return static_cast<float>(dims + 8) * 0x1p-23F; }

/// The limits on the float32 sums of some queries.
class Float32Limits {
 public:
  /// `lengths` is the formula's band, as lengths in `norm`.
  Float32Limits(const Float32Plan& plan, const Tree& tree, const ColumnsView<float>& columns,
                Norm norm, const Band& lengths, Team& team);

  [[nodiscard]] Limits<float> view() const {
    return {inner_.data(), outer_.data(), shared_ ? Spread::uniform : Spread::by_position};
  }
  [[nodiscard]] float outer(Position query) const { return outer_[shared_ ? 0 : query]; }

 private:
  bool shared_;
  Buffer<float> inner_;
  Buffer<float> outer_;
};

}  // namespace dbscan::detail
