#include "search/index.hpp"

#include <algorithm>

namespace dbscan::detail {
namespace {

/// Keeps the order and the differences of signed numbers.
std::uint64_t unsigned_of(std::int64_t value) {
  return static_cast<std::uint64_t>(value) ^ (std::uint64_t{1} << 63U);
}

/// The coordinates that the boxes use, and then the time, stretched so that `time_eps` is as long
/// as the search radius.
class SpaceTime final : public Layout {
 public:
  SpaceTime(const Dataset& data, const Route& route, const std::optional<Sketches>& sketches)
      : data_(data),
        sketches_(sketches ? &*sketches : nullptr),
        timed_(!std::holds_alternative<std::monostate>(data.times)),
        radius_(sketches ? std::get<SketchPlan>(route.plan).sketch_length(route.radius)
                         : route.radius) {}

  [[nodiscard]] std::size_t dims() const override {
    return (sketches_ != nullptr ? leading_dims : data_.dims()) + (timed_ ? 1 : 0);
  }

  void read(std::span<const Row> rows, double* out) const override {
    const std::size_t stride = dims();
    if (sketches_ == nullptr) {
      data_.read(rows, out, stride);
    } else {
      for (std::size_t i = 0; i < rows.size(); ++i) {
        std::copy_n(sketches_->leading(rows[i]), leading_dims, out + (i * stride));
      }
    }
    if (const auto* times = std::get_if<RealTimes>(&data_.times)) append(*times, rows, out);
    if (const auto* times = std::get_if<IntegerTimes>(&data_.times)) append(*times, rows, out);
  }

 private:
  template <class SomeTimes>
  void append(const SomeTimes& times, std::span<const Row> rows, double* out) const {
    const double stretch = smaller(radius_ / static_cast<double>(times.eps), 0x1p300);
    const std::size_t stride = dims();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double time = static_cast<double>(times.values[rows[i]]) * stretch;
      out[(i * stride) + stride - 1] = std::clamp(time, -0x1p1020, 0x1p1020);
    }
  }

  const Dataset& data_;
  const Sketches* sketches_;
  bool timed_;
  double radius_;
};

std::optional<Sketches> sketches_for(const Dataset& data, const Selection& rows, const Route& route,
                                     Team& team) {
  const auto* plan = std::get_if<SketchPlan>(&route.plan);
  if (plan == nullptr) return std::nullopt;
  return Sketches(*plan, data, rows.span(), *route.kernels, team);
}

template <class T, class Value>
Columns<T> one_column(const Tree& tree, Team& team, const Value& value_of) {
  return {tree, 1, team,
          [&](std::span<const Row> rows, T* out) { std::ranges::transform(rows, out, value_of); }};
}

}  // namespace

Index::Index(const Dataset& dataset, Selection rows, const Route& chosen, double end, Team& team)
    : data(dataset),
      route(chosen),
      grain(grain_of(route)),
      sketches(sketches_for(data, rows, route, team)),
      tree(std::move(rows), SpaceTime(data, route, sketches), data.groups, 0.6 * end, team) {
  team.next_loop_ends_at(end);
  const std::size_t dims = data.dims();
  if (sketches) {
    float32 = {tree, leading_dims, team, [&](std::span<const Row> some, float* out) {
                 for (const Row row : some)
                   out = std::copy_n(sketches->leading(row), leading_dims, out);
               }};
    sketches->arrange(tree, team);
  } else if (const auto* plan = std::get_if<Float32Plan>(&route.plan)) {
    if (auto columns = plan->columns(data, tree, team)) {
      float32 = std::move(*columns);
      if (plan->sieve) octets = plan->sieve->octets(tree, float32.view(), team);
    } else {
      grain = Grain::float64;
    }
  }
  if (grain == Grain::float64) {
    float64 = {tree, dims, team, [&](std::span<const Row> some, double* out) {
                 data.read(some, out, dims, tree.ahead_of(some));
               }};
  }

  if (const auto* times = std::get_if<RealTimes>(&data.times)) {
    real_times = one_column<double>(tree, team, [&](Row row) { return times->values[row]; });
  }
  if (const auto* times = std::get_if<IntegerTimes>(&data.times)) {
    integer_times = one_column<std::uint64_t>(
        tree, team, [&](Row row) { return unsigned_of(times->values[row]); });
  }
  if (data.groups != nullptr) {
    groups = one_column<std::uint64_t>(tree, team,
                                       [&](Row row) { return unsigned_of(data.groups[row]); });
  }
}

}  // namespace dbscan::detail
