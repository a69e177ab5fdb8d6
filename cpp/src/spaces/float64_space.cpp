#include "spaces/float64_space.hpp"

#include <array>

#include "metrics/portable_math.hpp"
#include "spaces/sample_statistics.hpp"
#include "tree/columns.hpp"

namespace dbscan::detail {
namespace {

using SlotLimits = std::array<double, leaf_capacity>;

/// The queries and the targets that a filter compares, and their formula.
struct Sides {
  [[nodiscard]] const double* period() const {
    return formula.has_plain_differences() ? nullptr : formula.period().data();
  }

  [[nodiscard]] BoxFilter* filter(const Limits<double>& limits) const {
    return best_kernels().double_filter(
        {queries, targets, limits, formula.norm(), period(), formula.scale()});
  }

  ColumnsView<double> queries;
  ColumnsView<double> targets;
  const Formula& formula;
};

/// Settles the close calls that a norm leaves under Minkowski's formula, many pairs at a time.
class PowerFilter final : public TileFilter {
 public:
  PowerFilter(const Sides& sides, double p, double radius, const TileFilter& norm) : norm_(norm) {
    const double scale = std::ldexp(1.0, -std::ilogb(radius));
    spec_ = {sides.queries,
             sides.targets,
             sides.period(),
             p,
             radius,
             scale,
             portable_pow(radius * scale, p)};
  }

  static bool suits(const Formula& formula, double radius) {
    return formula.minkowski_power().value_or(HUGE_VAL) <= PowerTileSpec::most_p &&
           can_rescale(formula, radius);
  }

  void compare(NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile) const override {
    norm_.compare(leaf, rows, other, columns, tile);
    if (tile.hit != 0) kernels_.settle_powers(spec_, leaf, other, tile);
  }

 private:
  const Kernels& kernels_ = best_kernels();
  const TileFilter& norm_;
  PowerTileSpec spec_;
};

class Float64Range final : public RangeFilter {
 public:
  Float64Range(const Sides& sides, double radius) {
    const Band band = sides.formula.band(radius);
    // A reduced distance of 0 does not show that two points coincide: the squares may underflow.
    const double inner = radius > 0 ? band.inner : -1;
    inner_.fill(inner);
    outer_.fill(band.outer);
    // One array for both limits tells the kernels that there are no close calls.
    boxes_.reset(sides.filter(
        {(inner == band.outer ? outer_ : inner_).data(), outer_.data(), LimitsFor::all_queries}));
    const std::optional<double> p = sides.formula.minkowski_power();
    if (p && PowerFilter::suits(sides.formula, radius)) {
      tiles_ = std::make_unique<PowerFilter>(sides, *p, radius, *boxes_);
    }
  }

 private:
  SlotLimits inner_;
  SlotLimits outer_;
};

class Float64Nearest final : public NearestFilter {
 public:
  explicit Float64Nearest(const Sides& sides) {
    boxes_.reset(sides.filter({limits_.data(), limits_.data(), LimitsFor::each_slot}));
  }

  void set_limit(unsigned slot, double reduced) override { limits_[slot] = reduced; }
  [[nodiscard]] EstimateError error(unsigned /*slot*/) const override { return {}; }

 private:
  SlotLimits limits_{};
};

class Float64Space final : public Space {
 public:
  explicit Float64Space(const Dataset& data) : data_(data) {}

  [[nodiscard]] std::size_t dims() const override { return data_.dims(); }
  void read(std::span<const Row> rows, double* out, std::size_t stride) const override {
    data_.read(rows, out, stride);
  }

  [[nodiscard]] std::unique_ptr<Space> for_queries(const Dataset& data,
                                                   std::span<const Row> /*rows*/,
                                                   Team& /*team*/) const override {
    return std::make_unique<Float64Space>(data);
  }

  bool store(const Tree& tree, Team& team) override {
    columns_ = {tree, dims(), team, [&](std::span<const Row> rows, double* out) {
                  data_.read(rows, out, data_.dims(), tree.ahead_of(rows));
                  check_still_finite({out, rows.size() * data_.dims()});
                }};
    columns_.check_fit(tree);
    return true;
  }

  [[nodiscard]] std::unique_ptr<RangeFilter> range_filter(const Space& queries, double radius,
                                                          Team& /*team*/) const override {
    return std::make_unique<Float64Range>(sides(queries), radius);
  }

  [[nodiscard]] std::unique_ptr<NearestFilter> nearest_filter(const Space& queries) const override {
    return std::make_unique<Float64Nearest>(sides(queries));
  }

  [[nodiscard]] std::optional<double> affordable_close_calls() const override {
    return std::nullopt;
  }

 private:
  [[nodiscard]] Sides sides(const Space& queries) const {
    return {static_cast<const Float64Space&>(queries).columns_.view(), columns_.view(),
            *data_.formula};
  }

  const Dataset& data_;
  Columns<double> columns_;
};

}  // namespace

std::unique_ptr<Space> make_float64_space(const Dataset& data, std::span<const Row> /*rows*/,
                                          const SearchProfile& /*profile*/, Team& /*team*/) {
  return std::make_unique<Float64Space>(data);
}

// With more dimensions, settling pairs one at a time fills the vectors about as well.
std::unique_ptr<Space> make_discrete_minkowski_space(const Dataset& data, std::span<const Row> rows,
                                                     const SearchProfile& profile, Team& team) {
  constexpr std::size_t most_dims = 32;
  const bool pays =
      PowerFilter::suits(*data.formula, profile.length) && !profile.needs_distances &&
      data.dims() <= most_dims &&
      takes_long_steps(data.transformed(sample_of(rows, 128)), data.dims(), profile.length);
  return pays ? make_float64_space(data, rows, profile, team) : nullptr;
}

}  // namespace dbscan::detail
