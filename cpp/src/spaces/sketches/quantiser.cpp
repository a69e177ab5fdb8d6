#include "spaces/sketches/quantiser.hpp"

#include <algorithm>
#include <array>

#include "base/norm.hpp"
#include "base/quantile.hpp"

namespace dbscan::detail {
namespace {

/// Keeps several partial sums so that the loop vectorises: a compiler may not reorder one sum.
double euclidean_length(std::span<const double> row) {
  std::array<double, 8> sums{};
  std::size_t i = 0;
  for (; i + sums.size() <= row.size(); i += sums.size()) {
    for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += row[i + k] * row[i + k];
  }
  double total = 0;
  for (; i < row.size(); ++i) total += row[i] * row[i];
  for (const double sum : sums) total += sum;
  return std::sqrt(total);
}

/// The result is clamped, which keeps squares finite and never lengthens a distance.
void centre_and_scale(std::span<double> row, const double* centre, double scale) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    row[i] = smaller(larger((row[i] - centre[i]) * scale, -0x1p100), 0x1p100);
  }
}

}  // namespace

Quantiser::Quantiser(std::span<const double> sample, std::size_t dims, double radius)
    : centre_(centre_of(sample, dims)) {
  DBSCAN_ASSERT(dims <= most_sketch_dims && radius > 0);
  std::vector<double> row(dims);
  std::vector<double> lengths;  // In radii.
  for (std::size_t i = 0; i < sample.size(); i += dims) {
    std::copy_n(&sample[i], dims, row.data());
    centre_and_scale(row, centre_.data(), 1 / radius);
    lengths.push_back(euclidean_length(row));
  }
  // The ball is wide enough for nearly all rows, unless a heavy tail would make it far too coarse.
  const double usual = std::max(quantile(lengths, 0.5), 1.0);
  const double extent = std::clamp(1.5 * quantile(lengths, 0.99), 1.0, 16 * usual);
  scale_ = ball / extent / radius;
  lattice_ = Lattice::of(sample, 4 / scale_);
  if (lattice_) scale_ = std::floor(scale_ * lattice_->step()) / lattice_->step();
}

bool Quantiser::pulls_in(double* row) const {
  centre_and_scale({row, centre_.size()}, centre_.data(), scale_);
  return euclidean_length({row, centre_.size()}) > ball - surface_depth;
}

bool Quantiser::quantise(double* row, std::int16_t* out) const {
  const std::size_t dims = centre_.size();
  const bool on_lattice = lattice_ && lattice_->holds({row, dims});
  centre_and_scale({row, dims}, centre_.data(), scale_);
  const double pull = ball / std::max<double>(euclidean_length({row, dims}), ball);
  for (std::size_t i = 0; i < dims; ++i) {
    out[i] = round_to_int16(row[i] * pull);
  }
  std::fill(out + dims, out + width(), 0);
  return on_lattice && pull == 1;
}

}  // namespace dbscan::detail
