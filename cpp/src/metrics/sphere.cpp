#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "input/checks.hpp"
#include "metrics/formula.hpp"
#include "metrics/last_passing.hpp"

namespace dbscan::detail {
namespace {

using std::numbers::pi;

constexpr double earth_radius = 6'371'008.8;

struct Direction {
  double cos;
  double sin;
};

/// Unlike the C library's functions, this is exact at right angles, so each pole is one place and
/// 180 is -180, and it rounds alike on every CPU.
Direction direction_of(double degrees) {
  // Taylor's terms: 1/0!, 1/1!, -1/2!, -1/3!, ... The next is below 2^-58 within 45 degrees.
  static constexpr auto terms = [] {
    std::array<double, 18> term{1, 1};
    for (std::size_t k = 2; k < term.size(); ++k) {
      term[k] = -term[k - 2] / static_cast<double>(k * (k - 1));
    }
    return term;
  }();
  static constexpr std::array<Direction, 4> quarters{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};

  if (std::abs(degrees) > 360) degrees = std::fmod(degrees, 360);
  const auto turns = static_cast<unsigned>((degrees * (1.0 / 90)) + 4.5);
  const double x = (degrees - ((turns - 4.0) * 90)) * (pi / 180);
  Direction rest{terms[16], terms[17]};
  for (std::size_t k = 16; k > 0; k -= 2) {
    rest = {(rest.cos * (x * x)) + terms[k - 2], (rest.sin * (x * x)) + terms[k - 1]};
  }
  rest.sin *= x;
  const Direction quarter = quarters[turns % 4];
  return {(quarter.cos * rest.cos) - (quarter.sin * rest.sin),
          (quarter.sin * rest.cos) + (quarter.cos * rest.sin)};
}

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
    for (double* row = rows; count > 0; --count, row += stride) {
      const Direction latitude = direction_of(in_degrees(row[0]));
      const Direction longitude = direction_of(in_degrees(row[1]));
      row[0] = latitude.cos * longitude.cos;
      row[1] = latitude.cos * longitude.sin;
      row[2] = latitude.sin;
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

  /// A diameter reaches everything, however the sum for opposite places rounds.
  [[nodiscard]] double distance_of(double sum) const override {
    return std::min(Formula::distance_of(sum), 2.0);
  }

 private:
  [[nodiscard]] double in_degrees(double angle) const {
    if (degrees_) return angle;
    return (std::abs(angle) > 2 * pi ? std::fmod(angle, 2 * pi) : angle) * (180 / pi);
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

  bool degrees_;
  double radius_;
};

}  // namespace

std::unique_ptr<Formula> make_sphere(Metric metric, double eps) {
  // Only a tiny eps needs a scale: no chord is long.
  return std::make_unique<Sphere>(metric == Metric::geo, std::min(eps, 1.0));
}

}  // namespace dbscan::detail
