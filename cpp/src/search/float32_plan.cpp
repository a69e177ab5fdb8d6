#include "search/float32_plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "wide/quantiser.hpp"

namespace dbscan::detail {
namespace {

// How many radii from the centre a row may lie before its band is too wide: along any one axis if
// the band is shared, and else along all of them together.
constexpr float widest_shared = 0x1p13F;
constexpr float widest_own = 0x1p18F;
// Below these, a sieve costs more to make than it saves.
constexpr std::size_t least_sieve_dims = 16;
constexpr std::size_t least_sieve_rows = 400;

bool fits_shared_band(float coordinate) { return std::abs(coordinate) <= widest_shared; }

/// Whether the first coordinate repeats and takes long steps, so that many pairs may tie with eps.
bool is_lattice(std::span<const double> sample, std::size_t dims, double radius) {
  std::vector<double> values;
  for (std::size_t i = 0; i < sample.size(); i += dims) values.push_back(sample[i]);
  std::ranges::sort(values);
  const auto short_step = [&](double a, double b) { return a < b && b - a < radius / 16; };
  return std::ranges::adjacent_find(values) != values.end() &&
         std::ranges::adjacent_find(values, short_step) == values.end();
}

/// Whether the bands of nearly all rows are narrow, or of all if they share one.
bool is_sharp(const Float32Plan& plan, std::span<const double> sample) {
  const std::size_t dims = plan.centre.size();
  std::size_t blurred = 0;
  for (std::size_t i = 0; i < sample.size(); i += dims) {
    float extent = 0;
    for (std::size_t axis = 0; axis < dims; ++axis) {
      const float offset = std::abs(plan.rounded(sample[i + axis], axis));
      if (plan.shares_band() && !fits_shared_band(offset)) return false;
      extent += offset;
    }
    blurred += extent > widest_own ? 1 : 0;
  }
  return 50 * blurred <= sample.size() / dims;
}

std::optional<SievePlan> sieve_for(const Float32Plan& plan, const Dataset& data,
                                   std::span<const Row> rows) {
  const std::size_t dims = data.dims();
  const Norm norm = data.formula->norm();
  if (norm == Norm::l2 || !plan.period.empty() || dims < least_sieve_dims ||
      rows.size() < least_sieve_rows)
    return std::nullopt;
  const auto values = data.placed(sample_of(rows, std::min<std::size_t>(rows.size() / 16, 64)));
  std::vector<float> sample(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) sample[i] = plan.rounded(values[i], i % dims);
  SievePlan sieve(sample, dims, norm);
  return sieve.pays(sample) ? std::optional(std::move(sieve)) : std::nullopt;
}

/// The limits on a float32 sum, for a query whose rounded coordinates sum to `own` in the norm.
///
/// Rounding moves a point by at most 2^-24 of its length, and a target that is within r of a query
/// is at most r longer than it. So their distance changes by little more than 2^-23 (length + r).
/// The way round an axis has four roundings of at most 2^-24 of its period, as if the query were
/// longer by two periods.
template <Norm N>
class Float32Band {
 public:
  Float32Band(const Band& lengths, const Float32Plan& plan)
      : inner_(static_cast<float>(lengths.inner * plan.scale)),
        outer_(static_cast<float>(lengths.outer * plan.scale)),
        margin_(float32_margin(plan.centre.size())) {
    float sum = 0;
    for (const float period : plan.period)
      sum = add_axis<N>(sum, std::isinf(period) ? 0 : 2 * period);
    periods_ = length_of(sum);
  }

  [[nodiscard]] float inner(float own) const {
    const float sure = (inner_ * (1 - margin_)) - slack(own);
    return sure > 0 ? add_axis<N>(0.0F, sure) : -1;
  }
  [[nodiscard]] float outer(float own) const {
    return add_axis<N>(0.0F, (outer_ + slack(own)) * (1 + margin_));
  }

 private:
  static float length_of(float sum) { return N == Norm::l2 ? std::sqrt(sum) : sum; }
  [[nodiscard]] float slack(float own) const {
    return (0x1.1p-23F * (length_of(own) + outer_ + periods_)) + 0x1p-40F;
  }

  float inner_;
  float outer_;
  float margin_;
  float periods_;
};

}  // namespace

std::optional<Float32Plan> plan_float32(const Dataset& data, std::span<const Row> rows,
                                        double radius) {
  const std::size_t dims = data.dims();
  const auto chosen = sample_of(rows, std::clamp<std::size_t>(rows.size() / 64, 16, 256));
  const auto sample = data.placed(chosen);
  Float32Plan plan{centre_of(sample, dims), 1 / radius, {}, {}};

  const float longest =
      (plan.shares_band() ? widest_shared : widest_own / static_cast<float>(dims)) / 2;
  for (const double period : data.formula->period()) {
    const float scaled = plan.period.emplace_back(static_cast<float>(period * plan.scale));
    if (period != HUGE_VAL && scaled >= longest) return std::nullopt;
  }
  if (plan.shares_band() && is_lattice(sample, dims, radius)) return std::nullopt;
  if (!is_sharp(plan, sample)) return std::nullopt;
  plan.sieve = sieve_for(plan, data, rows);
  return plan;
}

std::optional<Columns<float>> Float32Plan::columns(const Dataset& data, const Tree& tree,
                                                   Team& team) const {
  Columns<float> made(tree, data.dims(), team, [&](std::span<const Row> rows, float* out) {
    Scratch<double, leaf_capacity * 32> scratch(rows.size() * data.dims());
    double* values = scratch.data();
    data.read(rows, values, data.dims(), tree.ahead_of(rows));
    with_dims(data.dims(), [&](auto dims) {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        for (std::size_t axis = 0; axis < dims; ++axis)
          out[(i * dims) + axis] = rounded(values[(i * dims) + axis], axis);
      }
    });
  });
  const std::span root_box(made.view().boxes, 2 * data.dims());
  if (shares_band() && !std::ranges::all_of(root_box, fits_shared_band)) return std::nullopt;
  return made;
}

// A leaf's worth may be read past the last query. There, and for a shared band, the furthest
// corner's limits stand.
Float32Limits::Float32Limits(const Float32Plan& plan, const Tree& tree,
                             const ColumnsView<float>& columns, Norm norm, const Band& lengths,
                             Team& team)
    : shared_(plan.shares_band()) {
  const std::size_t size = shared_ ? 0 : tree.size();
  inner_ = Buffer<float>(size + leaf_capacity);
  outer_ = Buffer<float>(size + leaf_capacity);
  with_norm(norm, [&](auto known) {
    const Float32Band<known()> band(lengths, plan);
    float corner = 0;
    for (std::size_t axis = 0; axis < columns.dims; ++axis) {
      corner = add_axis<known()>(corner,
                                 larger(-columns.boxes[axis], columns.boxes[columns.dims + axis]));
    }
    std::fill_n(&inner_[size], leaf_capacity, band.inner(corner));
    std::fill_n(&outer_[size], leaf_capacity, band.outer(corner));
    if (shared_) return;
    tree.for_leaves(team, [&](NodeId id) {
      const Node leaf = tree[id];
      std::array<float, leaf_capacity> sums{};
      const float* column = columns.values + (leaf.first * columns.dims);
      for (std::size_t axis = 0; axis < columns.dims; ++axis, column += leaf.size) {
        for (std::size_t i = 0; i < leaf.size; ++i) sums[i] = add_axis<known()>(sums[i], column[i]);
      }
      for (std::size_t i = 0; i < leaf.size; ++i) {
        inner_[leaf.first + i] = band.inner(sums[i]);
        outer_[leaf.first + i] = band.outer(sums[i]);
      }
    });
  });
}

}  // namespace dbscan::detail
