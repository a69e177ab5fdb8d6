#include <algorithm>
#include <cmath>

#include "metrics/formula.hpp"
#include "metrics/last_passing.hpp"

namespace dbscan::detail {
namespace {

/// Half the squared distance between rows of unit length.
///
/// A zero row is at 1 from all others, which no place gives exactly. From eps = 1 up it neighbours
/// everything, as it does from the centre of the unit sphere. Below that it is a loner; it goes far
/// from the sphere, where a prediction finds only its like.
class Cosine final : public Formula {
 public:
  Cosine(std::size_t columns, double eps)
      : Formula(Norm::l2, columns, 1), zero_at_(eps < 1 ? 3 : 0) {}

  [[nodiscard]] double zero_row_distance() const override { return 1; }

  void place(double* rows, std::size_t count, std::size_t stride) const override {
    for (std::size_t i = 0; i < count; ++i) normalise({rows + (i * stride), dims()});
  }

  [[nodiscard]] double distance(const double* a, const double* b) const override {
    return is_zero(a) || is_zero(b) ? 1 : distance_of(sum(a, b, 1));
  }

  [[nodiscard]] double distance_of(double sum) const override { return std::min(sum / 2, 2.0); }

  [[nodiscard]] Band band(double reach) const override {
    if (reach >= 2) return {opposite, opposite};
    const double limit =
        last_passing(2 * reach, [&](double sum) { return distance_of(sum) <= reach; });
    return {limit, limit};
  }

 private:
  // Above the sum for opposite rows, however it rounds.
  static constexpr double opposite = 4.5;

  static double squares(std::span<const double> row) {
    double total = 0;
    for (const double x : row) total = add_axis<Norm::l2>(total, x);
    return total;
  }

  void normalise(std::span<double> row) const {
    double total = squares(row);
    if (total < 0x1p-800 || total > 0x1p800) {
      const double scale = total < 1 ? 0x1p600 : 0x1p-600;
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
