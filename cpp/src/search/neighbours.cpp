#include "search/neighbours.hpp"

#include <algorithm>
#include <cmath>

namespace dbscan::detail {
namespace {

constexpr std::size_t calls_per_count = 61;

template <class T>
const T* filled(std::array<T, leaf_capacity>& limits, T value) {
  limits.fill(value);
  return limits.data();
}

template <class T>
NormFilterSpec<T> gate(const Columns<T>& queries, const Columns<T>& targets, const T* limit) {
  return {queries.view(), targets.view(), {limit, limit, Spread::uniform}, Norm::linf, nullptr, 1};
}

/// Two points, read afresh from the caller's table.
class PlacedPair {
 public:
  PlacedPair(const Index& queries, Position query, const Index& targets, Position target)
      : formula_(*targets.data.formula),
        values_(2 * formula_.dims()),
        a_(values_.data()),
        b_(a_ + formula_.dims()) {
    const std::array rows{queries.tree.row(query), targets.tree.row(target)};
    queries.data.read(std::span(rows).first<1>(), a_, formula_.dims());
    targets.data.read(std::span(rows).last<1>(), b_, formula_.dims());
  }

  [[nodiscard]] bool is_within(double reach) const {
    if (std::equal(a_, b_, b_)) return true;
    const std::optional<bool> verdict = formula_.screen(a_, b_, reach);
    return verdict ? *verdict : formula_.distance(a_, b_) <= reach;
  }

  [[nodiscard]] double distance(double limit) const {
    return formula_.screen(a_, b_, limit).value_or(true) ? formula_.distance(a_, b_) : HUGE_VAL;
  }

 private:
  const Formula& formula_;
  Scratch<double, 256> values_;
  double* a_;
  double* b_;
};

}  // namespace

Neighbours::Neighbours(const Index& queries, const Index& targets, double reach, Team& team)
    : queries_(queries), targets_(targets), kernels_(*targets.route.kernels), reach_(reach) {
  const Formula& formula = *targets.data.formula;
  const Band band = formula.band(reach);
  lengths_ = {formula.unscaled_length(band.inner), formula.unscaled_length(band.outer)};
  if (targets.sketches) {
    limit_sketches(lengths_.outer, 0, leaf_capacity);
    filter_sketches(Spread::uniform);
  } else if (targets.grain == Grain::float32) {
    filter_in_float32(team);
  } else {
    const double* outer = filled(real_limits_[0], band.outer);
    // A sum of 0 does not show that two points coincide: their squares may have underflowed.
    const double inner = reach > 0 ? band.inner : -1;
    filter_in_float64(
        {inner == band.outer ? outer : filled(real_limits_[1], inner), outer, Spread::uniform});
  }
  add_gates();
}

Neighbours::Neighbours(const Index& index)
    : queries_(index),
      targets_(index),
      kernels_(*index.route.kernels),
      reach_(HUGE_VAL),
      lengths_{} {
  if (index.sketches) {
    limit_sketches(0, 0, leaf_capacity);
    filter_sketches(Spread::by_slot);
  } else {
    const double* limits = filled(real_limits_[0], 0.0);
    filter_in_float64({limits, limits, Spread::by_slot});
  }
}

void Neighbours::filter_in_float64(const Limits<double>& limits) {
  const Formula& formula = *targets_.data.formula;
  const double* period = formula.is_straight() ? nullptr : formula.period().data();
  space_.reset(kernels_.double_filter({queries_.float64.view(), targets_.float64.view(), limits,
                                       formula.norm(), period, formula.scale()}));
}

void Neighbours::filter_in_float32(Team& team) {
  const auto& plan = std::get<Float32Plan>(targets_.route.plan);
  const ColumnsView<float> columns = queries_.float32.view();
  const Norm norm = targets_.data.formula->norm();
  const Limits<float> limits =
      float32_limits_.emplace(plan, queries_.tree, columns, norm, lengths_, team).view();
  const float* period = plan.period.empty() ? nullptr : plan.period.data();
  space_.reset(kernels_.float_filter({columns, targets_.float32.view(), limits, norm, period, 1}));
  if (plan.sieve) {
    sieve_ = plan.sieve->spec(queries_.tree, queries_.octets.data(), targets_.tree,
                              targets_.octets.data(), lengths_.outer * plan.scale);
  }
}

void Neighbours::limit_sketches(double length, std::size_t first_slot, std::size_t slots) {
  const auto& plan = std::get<SketchPlan>(targets_.route.plan);
  const auto set = [&](Uniform<float>& limits, double longest) {
    const double limit = longest * (1 + float32_margin(leading_dims));
    std::fill_n(&limits[first_slot], slots, static_cast<float>(std::min(limit * limit, 0x1p100)));
  };
  set(leading_limits_, plan.sketch_length(length));
  set(sketch_limits_, plan.stored_length(length));
}

void Neighbours::filter_sketches(Spread spread) {
  const Limits<float> limits{nullptr, leading_limits_.data(), spread};
  boxes_.reset(kernels_.float_filter(
      {queries_.float32.view(), targets_.float32.view(), limits, Norm::l2, nullptr, 1}));
  const bool in_int8 = std::get<SketchPlan>(targets_.route.plan).int8_step > 0;
  space_.reset((in_int8 ? kernels_.int8_filter : kernels_.int16_filter)(
      {queries_.sketches->view(queries_.tree), targets_.sketches->view(targets_.tree),
       sketch_limits_.data(), boxes_.get()}));
}

// A gate is the largest difference along one axis: `time_eps` for times, and none for groups.
void Neighbours::add_gates() {
  const Dataset& data = targets_.data;
  const auto add = [&](Filter* made) {
    std::unique_ptr<Filter> filter(made);
    gates_.push_back(std::move(filter));
  };
  if (data.groups != nullptr) {
    const auto* limit = filled<std::uint64_t>(integer_limits_[0], 0);
    add(kernels_.integer_filter(gate(queries_.groups, targets_.groups, limit)));
  }
  if (const auto* times = std::get_if<IntegerTimes>(&data.times)) {
    const auto* limit = filled(integer_limits_[1], times->eps);
    add(kernels_.integer_filter(gate(queries_.integer_times, targets_.integer_times, limit)));
  }
  if (const auto* times = std::get_if<RealTimes>(&data.times)) {
    const auto* limit = filled(real_limits_[2], times->eps);
    add(kernels_.double_filter(gate(queries_.real_times, targets_.real_times, limit)));
  }
}

Contact Neighbours::probe_gated(NodeId leaf, Mask rows, NodeId node) const {
  Mask all = rows;
  for (const auto& filter : gates_) {
    const Contact contact = filter->probe(leaf, rows, node);
    if (contact.some == 0) return contact;
    rows = contact.some;
    all &= contact.all;
  }
  const Contact contact = probe_space(leaf, rows, node);
  return {contact.some, contact.all & all};
}

void Neighbours::compare_sifted(NodeId leaf, Mask rows, NodeId other, Mask columns,
                                Tile& tile) const {
  kernels_.sift(*sieve_, leaf, rows, other, columns, tile);
  if (tile.hit == 0) return;
  Mask near = 0;
  for_slots(tile.hit, [&](unsigned row) { near |= tile.near[row]; });
  space_->compare(leaf, tile.hit, other, near, tile);
}

void Neighbours::pass_gates(NodeId leaf, NodeId other, Mask columns, Tile& tile) const {
  for (const auto& filter : gates_) {
    if (tile.hit == 0) return;
    const Mask rows = tile.hit & ~filter->probe(leaf, tile.hit, other).all;
    if (rows == 0) continue;
    Tile open;
    filter->compare(leaf, rows, other, columns, open);
    tile.hit &= ~slots_where(rows, [&](unsigned row) {
      if ((open.hit & bit(row)) == 0) return true;
      tile.sure[row] &= open.near[row];
      return (tile.near[row] &= open.near[row]) == 0;
    });
  }
}

void Neighbours::watch_close_calls() {
  if (targets_.grain == Grain::float64 || lengths_.inner != lengths_.outer) return;
  // In few dimensions float64 is nearly as fast, so even close calls that hold are too dear.
  watches_all_ = targets_.data.dims() <= few_dims;
  const std::size_t n = targets_.tree.size();
  const std::size_t allowed =
      watches_all_ ? 1000 + (n / 32) : 20'000 + (n * (targets_.sketches ? 64 : 4));
  patience_ = static_cast<std::int64_t>(allowed / calls_per_count);
}

// Each case undoes the widening of that route's outer limit.
double Neighbours::least_length(NodeId leaf, unsigned slot, NodeId node) const {
  const Formula& formula = *targets_.data.formula;
  const double length = formula.length_of(gap(leaf, slot, node));
  if (const auto* plan = std::get_if<SketchPlan>(&targets_.route.plan)) {
    return ((length * (1 - float32_margin(leading_dims))) - plan->sketch_length(0)) /
           plan->quantiser.scale();
  }
  if (float32_limits_) {
    const double widened =
        formula.length_of(float32_limits_->outer(queries_.tree[leaf].first + slot));
    return ((length - widened) / std::get<Float32Plan>(targets_.route.plan).scale) + lengths_.outer;
  }
  return length > 0x1p-500 ? length * (1 - 0x1p-40) / formula.scale() : 0;
}

bool Neighbours::confirm(Position query, Position target) const {
  if (targets_.sketches) {
    const auto bounds = queries_.sketches->bounds(queries_.tree.row(query), *targets_.sketches,
                                                  targets_.tree.row(target));
    if (bounds.low > lengths_.outer) return false;
    if (bounds.high <= lengths_.inner) return true;
  }
  const bool holds = PlacedPair(queries_, query, targets_, target).is_within(reach_);
  // Only a few calls are counted, so that threads seldom share the counter.
  if ((watches_all_ || !holds) && (query + target) % calls_per_count == 0 &&
      patience_.fetch_sub(1, std::memory_order_relaxed) <= 0) {
    throw TooCoarse(targets_.sketches ? Grain::float32 : Grain::float64);
  }
  return holds;
}

double Neighbours::distance(Position query, Position target, double limit) const {
  return PlacedPair(queries_, query, targets_, target).distance(limit);
}

}  // namespace dbscan::detail
