#include "spaces/float64_space.hpp"

#include <array>

#include "tree/columns.hpp"

namespace dbscan::detail {
namespace {

using SlotLimits = std::array<double, leaf_capacity>;

/// The coordinates on both sides of a filter, and their formula.
struct Sides {
  [[nodiscard]] BoxFilter* filter(const Limits<double>& limits) const {
    const double* period = formula.has_plain_differences() ? nullptr : formula.period().data();
    return best_kernels().double_filter(
        {queries, targets, limits, formula.norm(), period, formula.scale()});
  }

  ColumnsView<double> queries;
  ColumnsView<double> targets;
  const Formula& formula;
};

class Float64Range final : public RangeFilter {
 public:
  Float64Range(const Sides& sides, double radius) {
    const Band band = sides.formula.band(radius);
    // A reduced distance of 0 does not show that two points coincide: the squares may underflow.
    const double inner = radius > 0 ? band.inner : -1;
    inner_.fill(inner);
    outer_.fill(band.outer);
    boxes_.reset(sides.filter(
        {(inner == band.outer ? outer_ : inner_).data(), outer_.data(), LimitsFor::all_queries}));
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

}  // namespace dbscan::detail
