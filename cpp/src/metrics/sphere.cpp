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

/// The angles of a few rows. Working on them together hides the latency of the long polynomials.
constexpr std::size_t batch_rows = 4;
using Angles = std::array<double, 2 * batch_rows>;

/// Unlike the C library's functions, this is exact at right angles, so each pole is one place and
/// 180 is -180, and it rounds alike on every CPU. The angles are within 360 degrees of zero.
std::array<Direction, 2 * batch_rows> directions_of(const Angles& degrees) {
  // Taylor's terms: 1/0!, 1/1!, -1/2!, -1/3!, ... The next is below 2^-58 within 45 degrees.
  static constexpr auto terms = [] {
    std::array<double, 18> term{1, 1};
    for (std::size_t k = 2; k < term.size(); ++k) {
      term[k] = -term[k - 2] / static_cast<double>(k * (k - 1));
    }
    return term;
  }();
  static constexpr std::array<Direction, 4> quarters{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};

  std::array<int, 2 * batch_rows> turns;
  Angles cosines;
  Angles sines;
  for (std::size_t i = 0; i < degrees.size(); ++i) {
    turns[i] = static_cast<int>((degrees[i] * (1.0 / 90)) + 4.5);
    const double x = (degrees[i] - ((turns[i] - 4) * 90.0)) * (pi / 180);
    Direction rest{terms[16], terms[17]};
    for (std::size_t k = 16; k > 0; k -= 2) {
      rest = {(rest.cos * (x * x)) + terms[k - 2], (rest.sin * (x * x)) + terms[k - 1]};
    }
    cosines[i] = rest.cos;
    sines[i] = rest.sin * x;
  }
  std::array<Direction, 2 * batch_rows> directions;
  for (std::size_t i = 0; i < degrees.size(); ++i) {
    const Direction quarter = quarters[static_cast<unsigned>(turns[i]) % 4];
    directions[i] = {(quarter.cos * cosines[i]) - (quarter.sin * sines[i]),
                     (quarter.sin * cosines[i]) + (quarter.cos * sines[i])};
  }
  return directions;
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
    for (std::size_t first = 0; first < count; first += batch_rows) {
      const std::size_t size = std::min(batch_rows, count - first);
      Angles angles{};
      for (std::size_t i = 0; i < 2 * size; ++i)
        angles[i] = in_degrees(rows[((first + (i / 2)) * stride) + (i % 2)]);
      const auto directions = directions_of(angles);
      for (std::size_t i = 0; i < size; ++i) {
        const Direction latitude = directions[2 * i];
        const Direction longitude = directions[(2 * i) + 1];
        double* row = rows + ((first + i) * stride);
        row[0] = latitude.cos * longitude.cos;
        row[1] = latitude.cos * longitude.sin;
        row[2] = latitude.sin;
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

  bool degrees_;
  double radius_;
};

}  // namespace

std::unique_ptr<Formula> make_sphere(Metric metric, double eps) {
  // Only a tiny eps needs a scale: no chord is long.
  return std::make_unique<Sphere>(metric == Metric::geo, std::min(eps, 1.0));
}

}  // namespace dbscan::detail
