#include "spaces/sketches/sketch_plan.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

namespace dbscan::detail {
namespace {

// Up to this many dimensions, float32 is faster wherever the boxes of the tree prune well.
constexpr std::size_t most_boxed_dims = 32;

// A sketch is the projection of a quantised row, plus an error in each coordinate. Together they
// must be short enough for the kernel.
constexpr std::size_t most_directions = 768;
constexpr double root_of_most_directions = 28;
static_assert(root_of_most_directions * root_of_most_directions >= most_directions);
static_assert(Quantiser::ball + Quantiser::most_shift +
                  (root_of_most_directions * (0.5 + Directions::error(most_sketch_dims))) <
              sketch_length_limit);

/// A sample of quantised rows, both as integers and as floats.
struct Sample {
  Sample(const Dataset& data, std::span<const Row> chosen, const Quantiser& quantiser, Team& team)
      : rows(chosen.size()), width(quantiser.width()), vectors(rows * width), floats(rows * width) {
    team.for_each(rows, 16, [&](std::size_t i) {
      Buffer<double> row(data.dims());
      data.read(chosen.subspan(i, 1), row.data(), data.dims());
      if (!quantiser.quantise(row.data(), &vectors[i * width])) is_exact = false;
      std::copy_n(&vectors[i * width], width, &floats[i * width]);
    });
  }

  [[nodiscard]] Matrix matrix() const { return {floats.data(), rows, width, width, 1}; }

  void subtract_mean(Team& team) {
    constexpr std::size_t columns_each = 32;
    std::vector<float> mean(width);
    team.for_ranges(width, columns_each, [&](std::size_t first, std::size_t last) {
      std::array<float, columns_each> sums{};
      for (std::size_t i = first; i < rows * width; i += width) {
        for (std::size_t k = 0; k < last - first; ++k) sums[k] += floats[i + k];
      }
      const float share = 1 / static_cast<float>(rows);
      for (std::size_t k = first; k < last; ++k) mean[k] = sums[k - first] * share;
    });
    team.for_each(rows, 32, [&](std::size_t i) {
      for (std::size_t k = 0; k < width; ++k) floats[(i * width) + k] -= mean[k];
    });
  }

  std::size_t rows;
  std::size_t width;
  Buffer<std::int16_t> vectors;
  Buffer<float> floats;
  std::atomic<bool> is_exact = true;
};

/// The squared distances between the even and the odd rows of a sample, along the directions that
/// have been added so far. They show what share of all pairs a sketch of that size would pass.
class TrialPairs {
 public:
  explicit TrialPairs(std::size_t rows) : half_(rows / 2), squares_(half_ * half_) {}

  /// Adds the directions [first, first + count) of a panel of coordinates.
  void add(const Panel& coordinates, std::size_t first, std::size_t count, Team& team) {
    std::vector<float> others(count * half_);
    for (std::size_t j = 0; j < half_; ++j) {
      for (std::size_t k = 0; k < count; ++k) {
        others[(k * half_) + j] = coordinates[(((2 * j) + 1) * panel_width) + first + k];
      }
    }
    team.for_each(half_, 8, [&](std::size_t i) {
      for (std::size_t k = 0; k < count; ++k) {
        const float x = coordinates[(2 * i * panel_width) + first + k];
        const float* y = &others[k * half_];
        for (std::size_t j = 0; j < half_; ++j) {
          squares_[(i * half_) + j] += (x - y[j]) * (x - y[j]);
        }
      }
    });
  }

  [[nodiscard]] double share_within(double length) const {
    const auto limit = static_cast<float>(length * length);
    const auto within =
        std::ranges::count_if(squares_, [&](float square) { return square <= limit; });
    return static_cast<double>(within) / static_cast<double>(squares_.size());
  }

 private:
  std::size_t half_;
  std::vector<float> squares_;
};

/// The step at which int8 holds nearly all of the rows.
float int8_step_for(const float* values, std::size_t rows, std::size_t width, Team& team) {
  std::vector<float> extents(rows);
  team.for_each(rows, rows_per_piece(width), [&](std::size_t i) {
    float extent = 0;
    for (std::size_t k = 0; k < width; ++k) {
      extent = larger(extent, std::abs(values[(i * width) + k]));
    }
    extents[i] = extent;
  });
  std::ranges::sort(extents);
  return std::max(extents[rows * 15 / 16] / 127, 1.0F);
}

/// What rounding to int8 can add to a distance, in steps: half of one in each coordinate of both
/// points, and a little for the division. Clamping adds nothing.
double int8_slack(std::size_t dims) {
  constexpr double steps_each = 1.001;
  static_assert(steps_each > 1 + (2 * 3 * 256 * 0x1p-24), "a byte is rounded 3 times in float32");
  return steps_each * std::sqrt(static_cast<double>(dims));
}

/// The shares of pairs that whole quantised rows cannot rule out.
struct PassedShares {
  double near = 0;          // All such pairs.
  double near_in_int8 = 0;  // The same if the rows are rounded further, to int8.
  double misjudged = 0;     // Those that are not within `radius` at all.
};

/// Measures those shares between the even and the odd rows of `trial`.
PassedShares passed_shares(const Dataset& data, std::span<const Row> rows, const Sample& trial,
                           const Quantiser& quantiser, double radius, double int8_step,
                           const Kernels& kernels, Team& team) {
  const auto product = [&](std::size_t i, std::size_t j) -> double {
    return kernels.dot(&trial.vectors[i * trial.width], &trial.vectors[j * trial.width],
                       trial.width);
  };
  std::vector<double> squares(trial.rows);
  for (std::size_t i = 0; i < trial.rows; ++i) squares[i] = product(i, i);

  const double limit = (radius * quantiser.scale()) + quantiser.slack();
  const double whole_limit = trial.is_exact ? quantiser.exact_length(radius * radius) : limit;
  const double int8_limit = limit + (int8_step * int8_slack(trial.width));
  struct Partners {
    std::vector<Row> near;
    double in_int8 = 0;
  };
  std::vector<Partners> partners(trial.rows / 2);  // Of each even row, among the odd ones.
  team.for_each(partners.size(), 4, [&](std::size_t i) {
    Partners found;
    for (std::size_t j = 1; j < trial.rows; j += 2) {
      const double square = squares[2 * i] + squares[j] - (2 * product(2 * i, j));
      if (square <= whole_limit * whole_limit) found.near.push_back(rows[j]);
      found.in_int8 += square <= int8_limit * int8_limit ? 1 : 0;
    }
    partners[i] = std::move(found);
  });
  double in_int8 = 0;
  std::vector<std::array<Row, 2>> near;
  for (std::size_t i = 0; i < partners.size(); ++i) {
    for (const Row other : partners[i].near) near.push_back({rows[2 * i], other});
    in_int8 += partners[i].in_int8;
  }
  // A few of the pairs that pass are measured, to learn what share of them pass wrongly.
  const std::size_t checks = std::min<std::size_t>(near.size(), 64);
  const std::size_t dims = data.dims();
  std::atomic<std::size_t> beyond = 0;
  team.for_each(checks, 4, [&](std::size_t i) {
    const std::vector<double> pair = data.transformed(near[i * near.size() / checks]);
    double sum = 0;
    for (std::size_t k = 0; k < dims; ++k) sum += std::pow((pair[k] - pair[dims + k]) / radius, 2);
    if (sum > 1) ++beyond;
  });
  const double apart =
      static_cast<double>(beyond) / static_cast<double>(std::max<std::size_t>(checks, 1));
  const double pairs = std::pow(trial.rows / 2, 2);
  const double share = static_cast<double>(near.size()) / pairs;
  return {share, in_int8 / pairs, share * apart};
}

}  // namespace

// A sketch differs from the projection of its quantised row by the rounding to int16 and by
// `Directions::error`, in each coordinate of both points.
double SketchPlan::sketch_length(double length) const {
  const double each = 0.5 + Directions::error(quantiser.width());
  const auto projected = static_cast<double>(dims == quantiser.width() ? leading_dims : dims);
  return (length * quantiser.scale()) + quantiser.slack() + (2 * each * std::sqrt(projected));
}

double SketchPlan::stored_length(double length) const {
  return int8_step > 0 ? (sketch_length(length) / int8_step) + int8_slack(dims)
                       : sketch_length(length);
}

std::optional<SketchPlan> plan_sketches(const Dataset& data, std::span<const Row> rows,
                                        double radius, double needed, Team& team) {
  const Kernels& kernels = best_kernels();
  const std::size_t dims = data.dims();
  const auto trial_rows =
      sample_of(rows.subspan(1), std::clamp<std::size_t>(rows.size() / 32, 128, 512));
  Quantiser quantiser(data.transformed(sample_of(trial_rows, 128)), dims, radius);
  const std::size_t width = quantiser.width();

  // Costs are for each pair of rows, in units of one int16 coordinate of a sketch. A pair that the
  // sketches pass costs a product of whole rows; one that this passes wrongly costs the formula.
  const double product_cost = 5000 + (10.0 * static_cast<double>(width));
  const double formula_cost = 500.0 * static_cast<double>(dims);
  const double int8_cost = 0.45;
  const double float32_cost = 2.0 * static_cast<double>(dims);
  const Sample trial(data, trial_rows, quantiser, team);
  const float whole_step = int8_step_for(trial.floats.data(), trial.rows, width, team);
  const PassedShares passed =
      passed_shares(data, trial_rows, trial, quantiser, radius, whole_step, kernels, team);
  if (passed.misjudged * formula_cost > float32_cost) return std::nullopt;
  // The sketch kernel is never sure of a pair, so each neighbour that is counted costs a product.
  const double counted = dims <= most_boxed_dims
                             ? passed.near
                             : std::min(passed.near, 2 * needed / static_cast<double>(rows.size()));
  if (counted * product_cost > float32_cost) return std::nullopt;

  Sample training(data, sample_of(rows, std::clamp<std::size_t>(rows.size() / 16, 128, 2048)),
                  quantiser, team);
  training.subtract_mean(team);
  const double limit = (radius * quantiser.scale()) + quantiser.slack();
  const std::size_t longest = std::min({width * 3 / 4, training.rows / 2, most_directions});
  SketchPlan plan{std::move(quantiser), Directions(kernels), width};

  // Try longer and longer sketches, in int16 and in int8, until the kernel alone would cost more
  // than the best plan so far. The whole row is a candidate too.
  TrialPairs pairs(trial.rows);
  Panel coordinates;
  double unpruned = 1;  // A guess at the share of pairs that the boxes leave.
  double least_cost = HUGE_VAL;
  const auto consider = [&](std::size_t size, float int8_step, double share_passed) {
    if (int8_step > 0 && kernels.int8_filter == nullptr) return;
    const double cost = (unpruned * static_cast<double>(size) * (int8_step > 0 ? int8_cost : 1)) +
                        ((share_passed - passed.near) * product_cost);
    if (cost >= least_cost) return;
    least_cost = cost;
    plan.dims = size;
    plan.int8_step = int8_step;
  };
  float step = 0;
  for (std::size_t size = leading_dims; size == leading_dims || size <= longest;
       size += leading_dims) {
    if (unpruned * static_cast<double>(size) * (plan.int8_step > 0 ? int8_cost : 1) >= least_cost) {
      break;
    }
    const std::size_t first = (size - leading_dims) % panel_width;
    if (first == 0) {
      plan.directions.extend(training.matrix(), team);
      coordinates = plan.directions.project_on_last(trial.matrix(), team);
    }
    pairs.add(coordinates, first, leading_dims, team);
    if (size == leading_dims) {
      unpruned = std::max(pairs.share_within(3 * limit), 0.1);
      if (dims <= most_boxed_dims && unpruned < 0.5) return std::nullopt;
      step = int8_step_for(coordinates.data(), trial.rows, panel_width, team);
      consider(width, 0, passed.near);
      consider(width, whole_step, passed.near_in_int8);
    }
    if (size >= width) break;
    consider(size, 0, pairs.share_within(limit));
    consider(size, step, pairs.share_within(limit + (step * int8_slack(size))));
  }
  plan.directions.keep(plan.dims == width ? 1 : (plan.dims + panel_width - 1) / panel_width);
  return plan;
}

}  // namespace dbscan::detail
