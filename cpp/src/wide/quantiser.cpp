#include "wide/quantiser.hpp"

#include <algorithm>
#include <array>

#include "metrics/norm.hpp"

namespace dbscan::detail {
namespace {

double quantile(std::span<double> values, double share) {
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, at);
  return *at;
}

/// Sums in several chains, which a compiler may not do by itself.
double length_of(std::span<const double> row) {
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

/// Clamping keeps squares finite, and never lengthens a distance either.
void centre_and_scale(std::span<double> row, const double* centre, double scale) {
  for (std::size_t i = 0; i < row.size(); ++i) {
    row[i] = smaller(larger((row[i] - centre[i]) * scale, -0x1p100), 0x1p100);
  }
}

}  // namespace

std::vector<double> centre_of(std::span<const double> sample, std::size_t dims) {
  const std::size_t rows = sample.size() / dims;
  std::vector<double> column(std::min<std::size_t>(rows, 31));
  std::vector<double> centre(dims);
  for (std::size_t axis = 0; axis < dims; ++axis) {
    for (std::size_t i = 0; i < column.size(); ++i)
      column[i] = sample[(i * rows / column.size() * dims) + axis];
    centre[axis] = quantile(column, 0.5);
  }
  return centre;
}

Quantiser::Quantiser(std::span<const double> sample, std::size_t dims, double radius)
    : centre_(centre_of(sample, dims)) {
  std::vector<double> row(dims);
  std::vector<double> lengths;  // In radii.
  for (std::size_t i = 0; i < sample.size(); i += dims) {
    std::copy_n(&sample[i], dims, row.data());
    centre_and_scale(row, centre_.data(), 1 / radius);
    lengths.push_back(length_of(row));
  }
  const double usual = std::max(quantile(lengths, 0.5), 1.0);
  const double extent = std::clamp(1.5 * quantile(lengths, 0.99), 1.0, 16 * usual);
  scale_ = ball / extent / radius;
}

void Quantiser::quantise(double* row, std::int16_t* out) const {
  const std::size_t dims = centre_.size();
  centre_and_scale({row, dims}, centre_.data(), scale_);
  const double pull = ball / std::max<double>(length_of({row, dims}), ball);
  for (std::size_t i = 0; i < dims; ++i) {
    out[i] = round_to_int16(row[i] * pull);
  }
  std::fill(out + dims, out + width(), 0);
}

}  // namespace dbscan::detail
