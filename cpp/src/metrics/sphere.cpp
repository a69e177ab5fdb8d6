#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "input/checks.hpp"
#include "kernels/filter.hpp"
#include "metrics/formula.hpp"
#include "metrics/last_passing.hpp"

namespace dbscan::detail {
namespace {

using std::numbers::pi;

constexpr double earth_radius = 6'371'008.8;

/// The chord between unit vectors, against the chord of eps.
class Sphere final : public Formula {
 public:
  Sphere(bool degrees, double eps)
      : Formula(Norm::l2, 3, eps), degrees_(degrees), radius_(degrees ? earth_radius : 1) {}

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

  void place(double* rows, std::size_t count, std::size_t stride) const override {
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

  [[nodiscard]] double reach(double eps) const override {
    return 2 * std::sin(std::min(eps / radius_, pi) / 2);
  }

  [[nodiscard]] double eps_for(double distance) const override {
    if (distance == 0 || std::isinf(distance)) return distance;
    const double too_short = last_passing(2 * std::asin(distance / 2) * radius_,
                                          [&](double eps) { return reach(eps) < distance; });
    return std::nextafter(too_short, HUGE_VAL);
  }

  /// No chord is longer than a diameter, however the sum for opposite places rounds.
  [[nodiscard]] double distance_of(double sum) const override {
    return std::min(Formula::distance_of(sum), 2.0);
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
  double radius_;
};

}  // namespace

std::unique_ptr<Formula> make_sphere(Metric metric, double eps) {
  // Only a tiny eps needs a scale: no chord is long.
  return std::make_unique<Sphere>(metric == Metric::geo, std::min(eps, 1.0));
}

}  // namespace dbscan::detail
