#include "spaces/sketches/sketch_plan.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

namespace dbscan::detail {
namespace {

// Up to here, float32 is faster for rows that boxes can tell apart.
constexpr std::size_t most_boxed_dims = 32;

/// Quantised rows.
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

  void subtract_mean() {
    std::vector<float> sums(width);
    for (std::size_t i = 0; i < rows * width; i += width) {
      for (std::size_t k = 0; k < width; ++k) sums[k] += floats[i + k];
    }
    const float share = 1 / static_cast<float>(rows);
    for (std::size_t i = 0; i < rows * width; i += width) {
      for (std::size_t k = 0; k < width; ++k) floats[i + k] -= sums[k] * share;
    }
  }

  std::size_t rows;
  std::size_t width;
  Buffer<std::int16_t> vectors;
  Buffer<float> floats;
  std::atomic<bool> is_exact = true;
};

/// The squared distances between the two halves of a sample, along more and more directions.
class TrialPairs {
 public:
  explicit TrialPairs(std::size_t rows) : half_(rows / 2), squares_(half_ * half_) {}

  /// Adds the directions [first, first + count) of a panel of coordinates.
  void add(const Panel& coordinates, std::size_t first, std::size_t count) {
    std::vector<float> others(half_);
    for (std::size_t k = first; k < first + count; ++k) {
      for (std::size_t j = 0; j < half_; ++j)
        others[j] = coordinates[(((2 * j) + 1) * panel_width) + k];
      for (std::size_t i = 0; i < half_; ++i) {
        const float x = coordinates[(2 * i * panel_width) + k];
        for (std::size_t j = 0; j < half_; ++j)
          squares_[(i * half_) + j] += (x - others[j]) * (x - others[j]);
      }
    }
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
float int8_step_for(const float* values, std::size_t rows, std::size_t width) {
  std::vector<float> extents(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t k = 0; k < width; ++k)
      extents[i] = larger(extents[i], std::abs(values[(i * width) + k]));
  }
  std::ranges::sort(extents);
  return std::max(extents[rows * 15 / 16] / 127, 1.0F);
}

/// What rounding to int8 can add to a distance, in steps: half of one in each coordinate of both
/// points, and a little for the division. Clamping adds nothing.
double int8_slack(std::size_t dims) { return 1.001 * std::sqrt(static_cast<double>(dims)); }

/// The shares of pairs that whole quantised rows cannot rule out.
struct Remainder {
  double near = 0;          // All such pairs.
  double near_in_int8 = 0;  // The same if the rows are rounded further, to int8.
  double misjudged = 0;     // Those that are not within `radius` at all.
};

Remainder remainder_of(const Dataset& data, std::span<const Row> rows, const Sample& trial,
                       const Quantiser& quantiser, double radius, double int8_step,
                       const Kernels& kernels) {
  const auto product = [&](std::size_t i, std::size_t j) -> double {
    return kernels.dot(&trial.vectors[i * trial.width], &trial.vectors[j * trial.width],
                       trial.width);
  };
  std::vector<double> squares(trial.rows);
  for (std::size_t i = 0; i < trial.rows; ++i) squares[i] = product(i, i);

  const double limit = (radius * quantiser.scale()) + quantiser.slack();
  const double whole_limit = trial.is_exact ? quantiser.exact_length(radius * radius) : limit;
  const double int8_limit = limit + (int8_step * int8_slack(trial.width));
  double in_int8 = 0;
  std::vector<std::array<Row, 2>> near;
  for (std::size_t i = 0; i + 1 < trial.rows; i += 2) {
    for (std::size_t j = 1; j < trial.rows; j += 2) {
      const double square = squares[i] + squares[j] - (2 * product(i, j));
      if (square <= whole_limit * whole_limit) near.push_back({rows[i], rows[j]});
      in_int8 += square <= int8_limit * int8_limit ? 1 : 0;
    }
  }
  const std::size_t checks = std::min<std::size_t>(near.size(), 64);
  const std::size_t dims = data.dims();
  std::vector<double> pair(2 * dims);
  double apart = 0;
  for (std::size_t i = 0; i < checks; ++i) {
    data.read(near[i * near.size() / checks], pair.data(), dims);
    double sum = 0;
    for (std::size_t k = 0; k < dims; ++k) sum += std::pow((pair[k] - pair[dims + k]) / radius, 2);
    apart += sum > 1 ? 1 / static_cast<double>(checks) : 0;
  }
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
  const float whole_step = int8_step_for(trial.floats.data(), trial.rows, width);
  const Remainder remainder =
      remainder_of(data, trial_rows, trial, quantiser, radius, whole_step, kernels);
  if (remainder.misjudged * formula_cost > float32_cost) return std::nullopt;
  // Sketches are never sure, so each neighbour that is counted costs a product too.
  const double counted =
      dims <= most_boxed_dims
          ? remainder.near
          : std::min(remainder.near, 2 * needed / static_cast<double>(rows.size()));
  if (counted * product_cost > float32_cost) return std::nullopt;

  Sample training(data, sample_of(rows, std::clamp<std::size_t>(rows.size() / 16, 128, 2048)),
                  quantiser, team);
  training.subtract_mean();
  const double limit = (radius * quantiser.scale()) + quantiser.slack();
  const std::size_t longest = std::min({width * 3 / 4, training.rows / 2, std::size_t{768}});
  SketchPlan plan{std::move(quantiser), Directions(kernels), width};

  TrialPairs pairs(trial.rows);
  Panel coordinates(trial.rows * panel_width);
  double unpruned = 1;  // A guess at the share of pairs that the boxes leave.
  double least_cost = HUGE_VAL;
  const auto consider = [&](std::size_t size, float int8_step, double share_passed) {
    if (int8_step > 0 && kernels.int8_filter == nullptr) return;
    const double cost = (unpruned * static_cast<double>(size) * (int8_step > 0 ? int8_cost : 1)) +
                        ((share_passed - remainder.near) * product_cost);
    if (cost >= least_cost) return;
    least_cost = cost;
    plan.dims = size;
    plan.int8_step = int8_step;
  };
  float step = 0;
  for (std::size_t size = leading_dims; size == leading_dims || size <= longest;
       size += leading_dims) {
    if (unpruned * static_cast<double>(size) * (plan.int8_step > 0 ? int8_cost : 1) >= least_cost)
      break;
    const std::size_t first = (size - leading_dims) % panel_width;
    if (first == 0) {
      plan.directions.extend(training.matrix(), team);
      plan.directions.project(trial.matrix(), plan.directions.panels() - 1, coordinates.data());
    }
    pairs.add(coordinates, first, leading_dims);
    if (size == leading_dims) {
      unpruned = std::max(pairs.share_within(3 * limit), 0.1);
      if (dims <= most_boxed_dims && unpruned < 0.5) return std::nullopt;
      step = int8_step_for(coordinates.data(), trial.rows, panel_width);
      consider(width, 0, remainder.near);
      consider(width, whole_step, remainder.near_in_int8);
    }
    if (size >= width) break;
    consider(size, 0, pairs.share_within(limit));
    consider(size, step, pairs.share_within(limit + (step * int8_slack(size))));
  }
  plan.directions.settle(plan.dims == width ? 1 : (plan.dims + panel_width - 1) / panel_width);
  return plan;
}

}  // namespace dbscan::detail
