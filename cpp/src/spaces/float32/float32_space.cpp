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

// The further a row is from the centre, the wider its band of close calls. These are the greatest
// offsets, in radii, that leave the band narrow. With a shared band the limit holds for each axis,
// and otherwise for the sum over all axes.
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
                       round_rows(rows, tree.ahead_of(rows), out, on_lattice);
                     }};
    rows_.columns.check_fit(tree);
    float extent = 0;
    for (const float corner : std::span(rows_.columns.view().boxes, 2 * dims())) {
      extent = larger(extent, std::abs(corner));
    }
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
      for (std::size_t axis = 0; axis < dims(); ++axis) {
        sum = add_axis<constant()>(sum, (row[axis] - rounding.centre[axis]) * rounding.scale);
      }
      return sum;
    });
    return length_of(norm, reduced) * float32_margin(norm, dims()) > 1.0 / 16;
  }

  /// In few dimensions float64 is nearly as fast, so few close calls are worth paying for.
  [[nodiscard]] std::optional<double> affordable_close_calls() const override {
    return dims() <= few_dims ? 1.0 / 32 : std::min(static_cast<double>(dims()) / 16, 4.0);
  }

 private:
  /// Reads and rounds `rows`, a few at a time so that their float64 values stay in the cache.
  void round_rows(std::span<const Row> rows, const Row* ahead, float* out,
                  std::atomic<bool>& on_lattice) const {
    constexpr std::size_t batch_values = 2048;
    const std::size_t batch = std::max<std::size_t>(batch_values / dims(), 1);
    Scratch<double, batch_values> scratch(batch * dims());
    double* values = scratch.data();
    const Float32Rounding& rounded = plan_->rounding;
    for (std::size_t first = 0; first < rows.size(); first += batch) {
      const auto some = rows.subspan(first, std::min(batch, rows.size() - first));
      data_.read(some, values, dims(), ahead + first);
      with_dims(dims(), [&](auto dims) {
        for (std::size_t i = 0; i < some.size(); ++i) {
          for (std::size_t axis = 0; axis < dims; ++axis) {
            out[((first + i) * dims) + axis] = rounded(values[(i * dims) + axis], axis);
          }
        }
      });
      if (on_lattice.load(std::memory_order_relaxed) &&
          !plan_->lattice->holds({values, some.size() * dims()})) {
        on_lattice = false;
      }
    }
  }

  /// The float32 reduced distance below which rows on the lattice are measured with no rounding.
  ///
  /// The centre and the periods are on the lattice too. So coordinates and their differences are
  /// whole numbers of steps, which float32 holds if `extent` and the periods are short enough.
  /// Squares and sums are whole numbers as well, and are exact until one passes `exact_integers`.
  /// No later rounding brings a sum back below that.
  [[nodiscard]] double exact_below(float extent) const {
    const double step = plan_->lattice->step() * plan_->rounding.scale;
    for (const float period : plan_->rounding.period) {
      if (!std::isinf(period)) extent = larger(extent, period);
    }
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

/// The lattice that holds both the sample and the finite periods, unless it is too fine for a
/// square of `length` to be an exact number of steps.
std::optional<Lattice> lattice_of(std::span<const double> sample, std::span<const double> periods,
                                  double length) {
  constexpr double most_steps = 2048;
  static_assert(most_steps * most_steps < exact_integers);
  std::optional<Lattice> lattice = Lattice::of(sample, length / most_steps);
  for (const double period : periods) {
    if (lattice && !std::isinf(period)) {
      lattice = lattice->refined({&period, 1}, length / most_steps);
    }
  }
  return lattice;
}

bool may_pay(const Dataset& data, std::size_t rows, const SearchProfile& profile) {
  const std::size_t dims = data.dims();
  if (dims == 1 || dims > most_float32_dims || !can_rescale(*data.formula, profile.length)) {
    return false;
  }
  // In few dimensions all queries share one band, which new queries far away would make too wide.
  // And there float64 gives exact distances for little more than float32 gives estimates.
  return dims > few_dims ||
         (rows >= least_rows && !profile.has_new_queries && !profile.needs_distances);
}

}  // namespace

std::unique_ptr<Space> make_float32_space(const Dataset& data, std::span<const Row> rows,
                                          const SearchProfile& profile, Team& /*team*/) {
  if (!may_pay(data, rows.size(), profile)) return nullptr;
  const std::size_t dims = data.dims();
  // A sample of very wide rows is small, so that it takes little memory beside a table of few rows.
  const std::size_t least_sample = dims <= 1U << 14U ? 16 : 5;
  const auto sample = data.transformed(
      sample_of(rows, std::clamp<std::size_t>(rows.size() / 64, least_sample, 256)));
  auto plan = std::make_shared<Plan>();
  Float32Rounding& rounding = plan->rounding;
  rounding = {centre_of(sample, dims), std::ldexp(1.0, -std::ilogb(profile.length)), {}};
  for (const double period : data.formula->period()) {
    // A finite period stays finite, so that a long one cannot pass for an open axis.
    rounding.period.push_back(static_cast<float>(
        std::isinf(period) ? period : std::min(period * rounding.scale, 0x1p100)));
  }
  if (!has_narrow_bands(rounding, sample)) return nullptr;
  plan->lattice = lattice_of(sample, data.formula->period(), profile.length);
  if (!plan->lattice && shares_one_band(dims) && takes_long_steps(sample, dims, profile.length)) {
    return nullptr;
  }
  if (!profile.needs_distances) plan->sieve = Sieve::plan(data, rows, rounding, profile.length);
  return std::make_unique<Float32Space>(data, std::move(plan));
}

}  // namespace dbscan::detail
