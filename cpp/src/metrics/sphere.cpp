#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "base/errors.hpp"
#include "base/last_passing.hpp"
#include "metrics/formula.hpp"
#include "metrics/portable_math.hpp"
#include "simd/kernels.hpp"
#include "table/read_rows.hpp"

namespace dbscan::detail {
namespace {

using std::numbers::pi;

// This is above the chord between opposite places, however that rounds.
constexpr double rounded_diameter = 2 + 0x1p-46;

/// Places become unit vectors, and the distance is the chord between them. The radius for an eps is
/// the longest chord whose arc is within it.
///
/// A height, in the Earth's radii, is a fourth coordinate. So it joins the chord at right angles,
/// and equal heights add exactly nothing.
class Sphere final : public Formula {
 public:
  Sphere(bool degrees, bool has_height, double eps)
      : Formula(Norm::l2, has_height ? 4 : 3, eps),
        degrees_(degrees),
        has_height_(has_height),
        sphere_radius_(degrees ? earth_radius : 1),
        longest_(has_height ? HUGE_VAL : 2) {}

  void check(const Points& points, std::span<const Row> rows) const override {
    // In float32, a pole in radians rounds to just beyond itself.
    const double pole = degrees_ ? 90 : static_cast<float>(pi / 2);
    std::vector<double> values(points.columns * rows.size());
    read_rows(points, rows, values.data(), points.columns);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double latitude = values[points.columns * i];
      if (std::abs(latitude) <= pole) continue;
      refuse("points has latitude ", latitude, " in row ", rows[i], ", which is beyond a pole; ",
             likely_cause(latitude, values[(points.columns * i) + 1]));
    }
  }

  void transform(double* rows, std::size_t count, std::size_t stride) const override {
    constexpr std::size_t batch_rows = 64;
    std::array<double, 2 * batch_rows> angles;
    std::array<double, 2 * batch_rows> cosines;
    std::array<double, 2 * batch_rows> sines;
    for (std::size_t first = 0; first < count; first += batch_rows) {
      const std::size_t size = 2 * std::min(batch_rows, count - first);
      double* row = rows + (first * stride);
      std::fill_n(&angles[(size - 1) / 8 * 8], 8, 0.0);
      for (std::size_t i = 0; i < size; i += 2) {
        angles[i] = in_degrees(row[i / 2 * stride]);
        angles[i + 1] = in_degrees(row[(i / 2 * stride) + 1]);
      }
      kernels_.cos_and_sin(angles.data(), size, cosines.data(), sines.data());
      for (std::size_t i = 0; i < size; i += 2, row += stride) {
        if (has_height_) row[3] = row[2] / earth_radius;
        row[0] = cosines[i] * cosines[i + 1];
        row[1] = cosines[i] * sines[i + 1];
        row[2] = sines[i];
      }
    }
  }

  [[nodiscard]] double distance(const double* a, const double* b) const override {
    return std::min(Formula::distance(a, b), longest_);
  }

  [[nodiscard]] double radius(double eps) const override {
    const double guess = eps / sphere_radius_;
    return last_passing(guess,
                        [&](double chord) { return chord <= longest_ && eps_for(chord) <= eps; });
  }

  /// Only heights can make a distance longer than a diameter. The excess then adds to a half turn.
  [[nodiscard]] double eps_for(double distance) const override {
    return (angle_of_chord(distance) + std::max(distance - rounded_diameter, 0.0)) * sphere_radius_;
  }

  /// No chord is longer than a diameter, however the reduced distance of opposite places rounds.
  [[nodiscard]] double distance_of(double reduced) const override {
    return std::min(Formula::distance_of(reduced), longest_);
  }

 private:
  [[nodiscard]] double in_degrees(double angle) const {
    const double turn = degrees_ ? 360 : 2 * pi;
    if (std::abs(angle) > turn) angle = std::fmod(angle, turn);
    return degrees_ ? angle : angle * (180 / pi);
  }

  [[nodiscard]] const char* likely_cause(double latitude, double longitude) const {
    if (!degrees_) {
      return std::abs(latitude) <= pi && std::abs(longitude) <= pi / 2
                 ? "the columns may be swapped (latitude comes first), or in degrees, not radians"
                 : "haversine takes radians, so for units of degrees and metres use the geo metric";
    }
    return std::abs(latitude) <= 360
               ? "the columns may be swapped: latitude comes first, then longitude"
               : "geo takes degrees, so for projected coordinates use the euclidean metric";
  }

  const Kernels& kernels_ = best_kernels();
  bool degrees_;
  bool has_height_;
  double sphere_radius_;
  double longest_;
};

}  // namespace

std::unique_ptr<Formula> make_sphere(Metric metric, std::size_t columns, double eps) {
  // No chord is long, so without heights only a tiny eps needs a scale.
  const bool has_height = columns == 3;
  return std::make_unique<Sphere>(metric == Metric::geo, has_height,
                                  has_height ? eps : std::min(eps, 1.0));
}

}  // namespace dbscan::detail
