#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "graph/distinct_rows.hpp"

namespace dbscan::detail {

/// Works out one row's core distance from its neighbours, which may come in any order. No weight
/// may be negative.
class CoreDistance {
 public:
  CoreDistance(const CoreRule& rule, double highest) : rule_(rule), radius_(highest) {}

  /// A neighbour beyond this cannot change the result. It is negative once the result is 0.
  [[nodiscard]] double radius() const { return radius_; }

  void add(Row neighbour, double distance) {
    if (distance > radius_) return;
    nearest_.emplace_back(distance, neighbour);
    added_weight_ += rule_.weight(neighbour);
    const bool is_due =
        needed_ == 0 ? rule_.is_surely_reached(added_weight_) : 2 * nearest_.size() >= 3 * needed_;
    if (is_due) drop_far_neighbours();
  }

  /// It is infinity if the neighbours weigh too little.
  double result() {
    std::ranges::sort(nearest_);
    double sum = 0;
    ExactSum exact;
    for (std::size_t i = 0, in_exact = 0; i < nearest_.size(); ++i) {
      sum += rule_.weight(nearest_[i].second);
      if (rule_.is_surely_missed(sum)) continue;
      if (rule_.is_surely_reached(sum)) return nearest_[i].first;
      while (in_exact <= i) rule_.add_exactly(exact, nearest_[in_exact++].second);
      if (rule_.is_reached(exact)) return nearest_[i].first;
    }
    return HUGE_VAL;
  }

 private:
  void drop_far_neighbours() {
    std::ranges::sort(nearest_);
    double sum = 0;
    for (needed_ = 0; needed_ < nearest_.size() && !rule_.is_surely_reached(sum); ++needed_) {
      sum += rule_.weight(nearest_[needed_].second);
    }
    if (!rule_.is_surely_reached(sum)) return;
    nearest_.resize(needed_);
    radius_ = std::nextafter(nearest_.back().first, -1.0);
  }

  const CoreRule& rule_;
  double radius_;
  double added_weight_ = 0;
  std::size_t needed_ = 0;  // How many neighbours made the row core when they were last counted.
  std::vector<std::pair<double, Row>> nearest_;
};

}  // namespace dbscan::detail
