#include "spaces/float32/float32_space.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "spaces/float32/float32_filters.hpp"
#include "spaces/sample_statistics.hpp"

namespace dbscan::detail {
namespace {

// In few dimensions, planning for fewer rows costs more than float32 saves.
constexpr std::size_t least_rows = 256;

// How far from the centre a rounded row may lie before its band is too wide. That is along any one
// axis if the band is shared, and otherwise along all of them together.
constexpr float furthest_with_shared_band = 0x1p14F;
constexpr float furthest_with_own_band = 0x1p18F;

// Float32 holds every whole number up to this.
constexpr double exact_integers = 1 / double{float32_rounding};

/// What the spaces of the targets and the queries have in common.
struct Plan {
  Float32Rounding rounding;
  std::optional<Lattice> lattice;
  std::optional<Sieve> sieve;
};

class Float32Space final : public Space {
 public:
  Float32Space(const Dataset& data, std::shared_ptr<const Plan> plan)
      : data_(data), plan_(std::move(plan)) {}

  [[nodiscard]] std::size_t dims() const override { return data_.dims(); }
  void read(std::span<const Row> rows, double* out, std::size_t stride) const override {
    data_.read(rows, out, stride);
  }

  [[nodiscard]] std::unique_ptr<Space> for_queries(const Dataset& data,
                                                   std::span<const Row> /*rows*/,
                                                   Team& /*team*/) const override {
    return std::make_unique<Float32Space>(data, plan_);
  }

  bool store(const Tree& tree, Team& team) override {
    std::atomic<bool> on_lattice = plan_->lattice.has_value();
    rows_.tree = &tree;
    rows_.columns = {tree, dims(), team, [&](std::span<const Row> rows, float* out) {
                       round_leaf(rows, tree.ahead_of(rows), out, on_lattice);
                     }};
    rows_.columns.check_fit(tree);
    float extent = 0;
    for (const float corner : std::span(rows_.columns.view().boxes, 2 * dims()))
      extent = larger(extent, std::abs(corner));
    if (shares_one_band(dims()) && extent > furthest_with_shared_band) return false;
    rows_.is_clamped = extent >= Float32Rounding::most;
    if (on_lattice && !rows_.is_clamped) rows_.exact_below = exact_below(extent);
    if (plan_->sieve) rows_.octets = plan_->sieve->octets(tree, rows_.columns.view(), team);
    return true;
  }

  [[nodiscard]] std::unique_ptr<RangeFilter> range_filter(const Space& queries, double radius,
                                                          Team& team) const override {
    return float32_range_filter(sides(queries), radius, team);
  }

  [[nodiscard]] std::unique_ptr<NearestFilter> nearest_filter(const Space& queries) const override {
    return float32_nearest_filter(sides(queries));
  }

  /// A length of 1 is about the spacing of the targets, and the error must be well below that.
  [[nodiscard]] bool is_out_of_range(double* row) const override {
    const Float32Rounding& rounding = plan_->rounding;
    const Norm norm = data_.formula->norm();
    const double reduced = with_norm(norm, [&](auto constant) {
      double sum = 0;
      for (std::size_t axis = 0; axis < dims(); ++axis)
        sum = add_axis<constant()>(sum, (row[axis] - rounding.centre[axis]) * rounding.scale);
      return sum;
    });
    return length_of(norm, reduced) * float32_margin(dims()) > 1.0 / 16;
  }

  /// The fewer the dimensions, the closer float64 comes in speed.
  [[nodiscard]] std::optional<double> affordable_close_calls() const override {
    return dims() <= few_dims ? 1.0 / 32 : std::min(static_cast<double>(dims()) / 16, 4.0);
  }

 private:
  void round_leaf(std::span<const Row> rows, const Row* ahead, float* out,
                  std::atomic<bool>& on_lattice) const {
    Scratch<double, leaf_capacity * 32> scratch(rows.size() * dims());
    double* values = scratch.data();
    data_.read(rows, values, dims(), ahead);
    const Float32Rounding& rounded = plan_->rounding;
    with_dims(dims(), [&](auto dims) {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        for (std::size_t axis = 0; axis < dims; ++axis)
          out[(i * dims) + axis] = rounded(values[(i * dims) + axis], axis);
      }
    });
    if (on_lattice.load(std::memory_order_relaxed) &&
        !plan_->lattice->holds({values, rows.size() * dims()}))
      on_lattice = false;
  }

  /// The centre is on the lattice too. So rounded coordinates and their differences are whole
  /// numbers of steps, which float32 holds if `extent` is small enough. So are the squares and
  /// their sums, until a sum passes `exact_integers`; and no later rounding brings it back below
  /// that.
  [[nodiscard]] double exact_below(float extent) const {
    const double step = plan_->lattice->step() * plan_->rounding.scale;
    if (2 * extent >= exact_integers * step) return 0;
    return exact_integers * reduced_of(data_.formula->norm(), step);
  }

  [[nodiscard]] Float32Sides sides(const Space& queries) const {
    return {static_cast<const Float32Space&>(queries).rows_, rows_, plan_->rounding, plan_->sieve,
            *data_.formula};
  }

  const Dataset& data_;
  std::shared_ptr<const Plan> plan_;
  Float32Rows rows_;
};

/// Whether the first coordinate repeats and takes long steps, so that many pairs may be within
/// rounding of eps.
bool takes_long_steps(std::span<const double> sample, std::size_t dims, double length) {
  std::vector<double> values;
  for (std::size_t i = 0; i < sample.size(); i += dims) values.push_back(sample[i]);
  std::ranges::sort(values);
  const auto short_step = [&](double a, double b) { return a < b && b - a < length / 16; };
  return std::ranges::adjacent_find(values) != values.end() &&
         std::ranges::adjacent_find(values, short_step) == values.end();
}

/// Whether the bands of nearly all rows are narrow, or of all rows if they share one.
bool has_narrow_bands(const Float32Rounding& rounded, std::span<const double> sample) {
  const std::size_t dims = rounded.centre.size();
  const float longest_period =
      (shares_one_band(dims) ? furthest_with_shared_band
                             : furthest_with_own_band / static_cast<float>(dims)) /
      2;
  for (const float period : rounded.period) {
    if (!std::isinf(period) && period >= longest_period) return false;
  }
  std::size_t wide = 0;
  for (std::size_t i = 0; i < sample.size(); i += dims) {
    float extent = 0;
    for (std::size_t axis = 0; axis < dims; ++axis) {
      const float offset = std::abs(rounded(sample[i + axis], axis));
      if (shares_one_band(dims) && offset > furthest_with_shared_band) return false;
      extent += offset;
    }
    wide += extent > furthest_with_own_band ? 1 : 0;
  }
  return 50 * wide <= sample.size() / dims;
}

bool may_pay(const Dataset& data, std::size_t rows, const SearchProfile& profile) {
  const std::size_t dims = data.dims();
  if (dims == 1 || dims > most_float32_dims || !can_rescale(*data.formula, profile.length))
    return false;
  // New queries could not share the targets' band, and float64 gives distances at no extra cost.
  return dims > few_dims ||
         (rows >= least_rows && !profile.has_new_queries && !profile.needs_distances);
}

}  // namespace

std::unique_ptr<Space> make_float32_space(const Dataset& data, std::span<const Row> rows,
                                          const SearchProfile& profile, Team& /*team*/) {
  if (!may_pay(data, rows.size(), profile)) return nullptr;
  const std::size_t dims = data.dims();
  const auto sample =
      data.transformed(sample_of(rows, std::clamp<std::size_t>(rows.size() / 64, 16, 256)));
  auto plan = std::make_shared<Plan>();
  Float32Rounding& rounding = plan->rounding;
  rounding = {centre_of(sample, dims), std::ldexp(1.0, -std::ilogb(profile.length)), {}};
  for (const double period : data.formula->period()) {
    // A finite period stays finite, so that a long one cannot pass for an open axis.
    rounding.period.push_back(static_cast<float>(
        std::isinf(period) ? period : std::min(period * rounding.scale, 0x1p100)));
  }
  if (!has_narrow_bands(rounding, sample)) return nullptr;
  if (rounding.period.empty()) plan->lattice = Lattice::of(sample, profile.length / 2048);
  if (!plan->lattice && shares_one_band(dims) && takes_long_steps(sample, dims, profile.length))
    return nullptr;
  if (!profile.needs_distances) plan->sieve = Sieve::plan(data, rows, rounding, profile.length);
  return std::make_unique<Float32Space>(data, std::move(plan));
}

}  // namespace dbscan::detail
