#include <algorithm>
#include <cmath>

#include "base/last_passing.hpp"
#include "metrics/formula.hpp"
#include "metrics/scaling.hpp"

namespace dbscan::detail {
namespace {

/// Half the squared distance between rows of unit length.
///
/// A zero row is at distance 1 from every other row, and no coordinates give exactly that. From
/// eps = 1 up it neighbours everything, so it goes to the centre of the unit sphere, where it does.
/// Below that it has no neighbours, so it goes far outside the sphere.
class Cosine final : public Formula {
 public:
  Cosine(std::size_t columns, double eps)
      : Formula(Norm::l2, columns, 1), zero_at_(eps < 1 ? 3 : 0) {}

  [[nodiscard]] double zero_row_distance() const override { return 1; }

  void transform(double* rows, std::size_t count, std::size_t stride) const override {
    for (std::size_t i = 0; i < count; ++i) normalise({rows + (i * stride), dims()});
  }

  [[nodiscard]] double distance(const double* a, const double* b) const override {
    return is_zero(a) || is_zero(b) ? 1 : distance_of(reduced(a, b));
  }

  [[nodiscard]] double distance_of(double reduced) const override {
    return std::min(reduced / 2, 2.0);
  }

  [[nodiscard]] Band band(double radius) const override {
    if (radius >= 2) return {opposite, opposite};
    const double limit =
        last_passing(2 * radius, [&](double reduced) { return distance_of(reduced) <= radius; });
    return {limit, limit};
  }

 private:
  // This is above the reduced distance of opposite rows, however that rounds.
  static constexpr double opposite = 4.5;

  static double squares(std::span<const double> row) {
    double total = 0;
    for (const double x : row) total = add_axis<Norm::l2>(total, x);
    return total;
  }

  void normalise(std::span<double> row) const {
    double total = squares(row);
    if (const double scale = scale_for_squares(total); scale != 1) {
      for (double& x : row) x *= scale;
      total = squares(row);
    }
    if (total == 0) {
      row[0] = zero_at_;
      return;
    }
    const double length = std::sqrt(total);
    for (double& x : row) x /= length;
  }

  [[nodiscard]] bool is_zero(const double* row) const {
    return row[0] == zero_at_ &&
           std::all_of(row + 1, row + dims(), [](double x) { return x == 0; });
  }

  double zero_at_;
};

}  // namespace

std::unique_ptr<Formula> make_cosine(std::size_t columns, double eps) {
  return std::make_unique<Cosine>(columns, eps);
}

}  // namespace dbscan::detail
