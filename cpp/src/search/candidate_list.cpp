#include "search/candidate_list.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/exact_sum.hpp"
#include "table/checks.hpp"

namespace dbscan::detail {
namespace {

/// `Kernels::nth_lowest` is the fastest way for up to this many values.
constexpr std::ptrdiff_t most_ranked = 48;

/// Moves the values that pass `test` to the front, with no branch on them. Returns their end.
template <class Test>
double* partition(double* first, const double* last, const Test& test) {
  double* end = first;
  for (double* at = first; at != last; ++at) {
    const double value = std::exchange(*at, *end);
    *end = value;
    end += test(value) ? 1 : 0;
  }
  return end;
}

/// Quickselect: the value that sorting would put at `nth`. std::nth_element spends most of its time
/// on mispredicted branches, so it is only the last resort after many bad pivots.
double select(double* first, double* nth, double* last, const Kernels& kernels) {
  for (int round = 0; last - first > most_ranked; ++round) {
    const double middle = first[(last - first) / 2];
    const double pivot = larger(smaller(*first, middle), smaller(larger(*first, middle), last[-1]));
    double* below = partition(first, last, [&](double value) { return value < pivot; });
    if (below == first) {
      below = partition(first, last, [&](double value) { return value <= pivot; });
      if (nth < below) return pivot;
    }
    (nth < below ? last : first) = below;
    if (round == 48) {
      std::nth_element(first, nth, last);
      return *nth;
    }
  }
  return kernels.nth_lowest(first, static_cast<std::size_t>(last - first),
                            static_cast<std::size_t>(nth - first));
}

}  // namespace

double CoreThreshold::operator()(std::span<const double> keys, const Position* targets) {
  if (index_.data().weights != nullptr) return by_weight(keys, targets);
  const auto needed = static_cast<std::size_t>(min_pts_);
  if (keys.size() < needed) return HUGE_VAL;
  if (std::ssize(keys) <= most_ranked)
    return kernels_.nth_lowest(keys.data(), keys.size(), needed - 1);
  scratch_.resize(std::max(scratch_.size(), keys.size() + leaf_capacity));
  std::ranges::copy(keys, scratch_.begin());
  return select(scratch_.data(), &scratch_[needed - 1], &scratch_[keys.size()], kernels_);
}

double CoreThreshold::by_weight(std::span<const double> keys, const Position* targets) {
  weighted_.clear();
  for (const double key : keys) {
    const double weight = index_.data().weights[index_.tree().row(*targets++)];
    if (!(weight >= 0)) refuse_changed_input();  // The search could go on through every row.
    weighted_.push_back({key, weight});
  }
  std::ranges::sort(weighted_, {}, &WeightedKey::key);
  const RoundedGoal goal(static_cast<double>(min_pts_), summation_error(keys.size()));
  double sum = 0;
  ExactSum exact;
  for (std::size_t i = 0, summed = 0; i < weighted_.size(); ++i) {
    sum += weighted_[i].weight;
    if (goal.is_surely_missed(sum)) continue;
    if (!goal.is_surely_reached(sum)) {
      while (summed <= i) exact.add(weighted_[summed++].weight);
      if (!exact.reaches(min_pts_)) continue;
    }
    return weighted_[i].key;
  }
  return HUGE_VAL;
}

}  // namespace dbscan::detail
