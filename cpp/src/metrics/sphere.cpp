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

constexpr double earth_radius = 6'371'008.8;

/// Places become unit vectors, and the distance is the chord between them. The radius for an eps is
/// the longest chord whose arc is within it.
class Sphere final : public Formula {
 public:
  Sphere(bool degrees, double eps)
      : Formula(Norm::l2, 3, eps), degrees_(degrees), sphere_radius_(degrees ? earth_radius : 1) {}

  void check(const Points& points, std::span<const Row> rows) const override {
    // In float32, a pole in radians rounds to just beyond itself.
    const double pole = degrees_ ? 90 : static_cast<float>(pi / 2);
    std::vector<double> values(2 * rows.size());
    read_rows(points, rows, values.data(), 2);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double latitude = values[2 * i];
      if (std::abs(latitude) <= pole) continue;
      refuse("points has latitude ", latitude, " in row ", rows[i], ", which is beyond a pole; ",
             likely_cause(latitude, values[(2 * i) + 1]));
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
        row[0] = cosines[i] * cosines[i + 1];
        row[1] = cosines[i] * sines[i + 1];
        row[2] = sines[i];
      }
    }
  }

  [[nodiscard]] double distance(const double* a, const double* b) const override {
    return std::min(Formula::distance(a, b), 2.0);
  }

  [[nodiscard]] double radius(double eps) const override {
    const double guess = eps / sphere_radius_;
    return last_passing(guess, [&](double chord) { return chord <= 2 && eps_for(chord) <= eps; });
  }

  [[nodiscard]] double eps_for(double distance) const override {
    return std::isinf(distance) ? distance : angle_of_chord(distance) * sphere_radius_;
  }

  /// No chord is longer than a diameter, however the reduced distance of opposite places rounds.
  [[nodiscard]] double distance_of(double reduced) const override {
    return std::min(Formula::distance_of(reduced), 2.0);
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
  double sphere_radius_;
};

}  // namespace

std::unique_ptr<Formula> make_sphere(Metric metric, double eps) {
  // No chord is long, so only a tiny eps needs a scale.
  return std::make_unique<Sphere>(metric == Metric::geo, std::min(eps, 1.0));
}

}  // namespace dbscan::detail
