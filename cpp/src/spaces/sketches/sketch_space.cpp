#include "spaces/sketches/sketch_space.hpp"

#include <algorithm>
#include <array>

#include "metrics/row_pair.hpp"
#include "spaces/float32/rounding.hpp"
#include "spaces/sample_statistics.hpp"
#include "spaces/sketches/sketches.hpp"

namespace dbscan::detail {
namespace {

// Below these, sketches cost more to make than they save.
constexpr std::size_t least_dims = 20;
constexpr std::size_t least_rows = 1000;
// If a search needs no distances, sketches pay from fewer dimensions. But they take about 190 bytes
// a row, which is more than the memory bound gives such narrow rows. So the rows must be few enough
// for the bound's fixed part to cover the excess.
constexpr std::size_t least_narrow_dims = 14;
constexpr std::size_t most_narrow_rows = 150'000;

/// The two kernels that filter sketches, and their limits for each slot.
class SketchLimits {
 public:
  SketchLimits(const Sketches& queries, const Sketches& targets)
      : queries_(queries),
        targets_(targets),
        plan_(targets.plan()),
        is_exact_(queries.is_exact() && targets.is_exact()) {}

  [[nodiscard]] bool is_exact() const { return is_exact_; }

  /// Lets through every pair whose squared distance is at most `reduced`.
  void set(std::size_t first_slot, std::size_t slots, double reduced) {
    DBSCAN_ASSERT(first_slot + slots <= leaf_capacity && reduced >= 0);
    // The margin covers the float32 sum over the leading coordinates, and the limit's own rounding.
    const auto square = [](double length) {
      const double widened = length * (1 + float32_margin(Norm::l2, leading_dims));
      return static_cast<float>(std::min(widened * widened, 0x1p100));
    };
    const double length = std::sqrt(reduced);
    const double stored = is_exact_ && plan_.stores_whole_rows()
                              ? plan_.quantiser.exact_length(reduced)
                              : plan_.stored_length(length);
    std::fill_n(&leading_[first_slot], slots, square(plan_.sketch_length(length)));
    std::fill_n(&stored_[first_slot], slots, square(stored));
  }

  [[nodiscard]] BoxFilter* box_filter(LimitsFor kind) const {
    return best_kernels().float_filter({queries_.leading_columns(),
                                        targets_.leading_columns(),
                                        {nullptr, leading_.data(), kind},
                                        Norm::l2});
  }

  [[nodiscard]] TileFilter* tile_filter(bool writes_squares = false) const {
    const Kernels& kernels = best_kernels();
    return (plan_.int8_step > 0 ? kernels.int8_filter : kernels.int16_filter)(
        {queries_.view(), targets_.view(), stored_.data(), writes_squares});
  }

 private:
  const Sketches& queries_;
  const Sketches& targets_;
  const SketchPlan& plan_;
  bool is_exact_;
  std::array<float, leaf_capacity> leading_{};
  std::array<float, leaf_capacity> stored_{};
};

EstimateError error_of(const SketchLimits& limits, const Quantiser& quantiser) {
  if (limits.is_exact()) return {};
  return {Norm::l2, 0, 0, quantiser.slack() / quantiser.scale()};
}

class SketchRange final : public RangeFilter {
 public:
  SketchRange(const Sketches& queries, const Sketches& targets, double radius)
      : queries_(queries), targets_(targets), limits_(queries, targets) {
    const Band band = targets.data().formula->band(radius);
    const EstimateError error = error_of(limits_, targets.plan().quantiser);
    // The test against this limit is strict, because `narrow` gives 0 where nothing can be sure.
    sure_below_ =
        limits_.is_exact() ? std::nextafter(band.inner, HUGE_VAL) : error.narrow(band.inner);
    beyond_ = error.widen(band.outer);
    limits_.set(0, leaf_capacity, band.outer);
    boxes_.reset(limits_.box_filter(LimitsFor::all_queries));
    tiles_.reset(limits_.tile_filter());
  }

  [[nodiscard]] std::optional<bool> second_look(Position query, Position target) const override {
    const Sketches::Estimate estimate = queries_.estimate(query, targets_, target);
    if (estimate.reduced > beyond_) return false;
    if (estimate.reduced < sure_below_ && !estimate.may_be_far_too_low) return true;
    return std::nullopt;
  }

 private:
  const Sketches& queries_;
  const Sketches& targets_;
  SketchLimits limits_;
  double sure_below_;
  double beyond_;
};

/// Estimates each pair that the sketches let through from its whole quantised rows.
class EstimatingTiles final : public TileFilter {
 public:
  EstimatingTiles(const Sketches& queries, const Sketches& targets, const SketchLimits& limits,
                  const double* greatest)
      : queries_(queries),
        targets_(targets),
        are_whole_rows_(targets.plan().stores_whole_rows()),
        sketches_(limits.tile_filter(are_whole_rows_)),
        greatest_(greatest) {}

  void compare(NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile) const override {
    sketches_->compare(leaf, rows, other, columns, tile);
    const Position first_query = queries_.tree()[leaf].first;
    const Position first_target = targets_.tree()[other].first;
    tile.hit = slots_where(tile.hit, [&](unsigned row) {
      tile.near[row] = slots_where(tile.near[row], [&](unsigned column) {
        const Position query = first_query + row;
        const Position target = first_target + column;
        double& reduced = tile.reduced[row][column];
        const Sketches::Estimate estimate =
            are_whole_rows_ ? queries_.estimate_from(reduced, query, targets_, target)
                            : queries_.estimate(query, targets_, target);
        const bool is_usable = !estimate.may_be_far_too_low || estimate.reduced > greatest_[row];
        reduced = is_usable ? estimate.reduced : measure(query, target);
        return reduced <= greatest_[row];
      });
      return tile.near[row] != 0;
    });
  }

 private:
  [[nodiscard]] double measure(Position query, Position target) const {
    return RowPair(queries_.data(), queries_.tree().row(query), targets_.data(),
                   targets_.tree().row(target))
        .reduced();
  }

  const Sketches& queries_;
  const Sketches& targets_;
  bool are_whole_rows_;  // If the sketches are the whole rows, their kernel gives the estimates.
  std::unique_ptr<TileFilter> sketches_;
  const double* greatest_;  // For each slot, the greatest estimate that passes.
};

class SketchNearest final : public NearestFilter {
 public:
  SketchNearest(const Sketches& queries, const Sketches& targets)
      : limits_(queries, targets), error_(error_of(limits_, targets.plan().quantiser)) {
    boxes_.reset(limits_.box_filter(LimitsFor::each_slot));
    tiles_ =
        std::make_unique<EstimatingTiles>(queries, targets, limits_, greatest_estimates_.data());
  }

  void set_limit(unsigned slot, double reduced) override {
    limits_.set(slot, 1, reduced);
    greatest_estimates_[slot] = error_.widen(reduced);
  }

  [[nodiscard]] EstimateError error(unsigned /*slot*/) const override { return error_; }

 private:
  SketchLimits limits_;
  EstimateError error_;
  std::array<double, leaf_capacity> greatest_estimates_{};
};

class SketchSpace final : public Space {
 public:
  SketchSpace(const Dataset& data, std::span<const Row> rows,
              std::shared_ptr<const SketchPlan> plan, Team& team)
      : plan_(std::move(plan)), sketches_(*plan_, data, rows, team) {}

  [[nodiscard]] std::size_t dims() const override { return leading_dims; }
  void read(std::span<const Row> rows, double* out, std::size_t stride) const override {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::copy_n(sketches_.leading(rows[i]), leading_dims, out + (i * stride));
    }
  }
  [[nodiscard]] double split_length(double length) const override {
    return plan_->sketch_length(length);
  }

  [[nodiscard]] std::unique_ptr<Space> for_queries(const Dataset& data, std::span<const Row> rows,
                                                   Team& team) const override {
    return std::make_unique<SketchSpace>(data, rows, plan_, team);
  }

  bool store(const Tree& tree, Team& team) override {
    sketches_.arrange(tree, team);
    return true;
  }

  [[nodiscard]] std::unique_ptr<RangeFilter> range_filter(const Space& queries, double radius,
                                                          Team& /*team*/) const override {
    return std::make_unique<SketchRange>(sketches_of(queries), sketches_, radius);
  }

  [[nodiscard]] std::unique_ptr<NearestFilter> nearest_filter(const Space& queries) const override {
    return std::make_unique<SketchNearest>(sketches_of(queries), sketches_);
  }

  [[nodiscard]] bool is_out_of_range(double* row) const override {
    return plan_->quantiser.pulls_in(row);
  }

  [[nodiscard]] std::optional<double> affordable_close_calls() const override { return 64; }

 private:
  static const Sketches& sketches_of(const Space& space) {
    return static_cast<const SketchSpace&>(space).sketches_;
  }

  std::shared_ptr<const SketchPlan> plan_;
  Sketches sketches_;
};

bool may_pay(const Dataset& data, std::size_t rows, const SearchProfile& profile) {
  const Formula& formula = *data.formula;
  const bool may_be_narrow = !profile.needs_distances && rows <= most_narrow_rows;
  return formula.norm() == Norm::l2 && formula.has_plain_differences() &&
         can_rescale(formula, profile.length) && rows >= least_rows &&
         data.dims() >= (may_be_narrow ? least_narrow_dims : least_dims) &&
         data.dims() <= most_sketch_dims;
}

}  // namespace

std::unique_ptr<Space> make_sketch_space(const Dataset& data, std::span<const Row> rows,
                                         const SearchProfile& profile, Team& team) {
  if (!may_pay(data, rows.size(), profile)) return nullptr;
  std::optional<SketchPlan> plan =
      plan_sketches(data, rows, profile.length, profile.neighbours, team);
  if (!plan) return nullptr;
  return std::make_unique<SketchSpace>(data, rows,
                                       std::make_shared<const SketchPlan>(std::move(*plan)), team);
}

}  // namespace dbscan::detail
