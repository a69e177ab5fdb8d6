#pragma once

#include <algorithm>
#include <cmath>

#include "metrics/dataset.hpp"

namespace dbscan::detail {

/// Two rows, read afresh from the caller's tables for the deciding formula.
class RowPair {
 public:
  RowPair(const Dataset& queries, Row query, const Dataset& targets, Row target)
      : formula_(*targets.formula),
        values_(2 * formula_.dims()),
        a_(values_.data()),
        b_(a_ + formula_.dims()) {
    queries.read({&query, 1}, a_, formula_.dims());
    targets.read({&target, 1}, b_, formula_.dims());
  }

  [[nodiscard]] bool is_within(double radius) const {
    if (std::equal(a_, b_, b_)) return true;
    const std::optional<bool> verdict = formula_.quick_verdict(a_, b_, radius);
    return verdict ? *verdict : formula_.distance(a_, b_) <= radius;
  }

  /// A distance past `limit` may be given as infinity.
  [[nodiscard]] double distance(double limit) const {
    return formula_.quick_verdict(a_, b_, limit).value_or(true) ? formula_.distance(a_, b_)
                                                                : HUGE_VAL;
  }

  [[nodiscard]] double reduced() const { return formula_.reduced(a_, b_); }

 private:
  const Formula& formula_;
  Scratch<double, 2048> values_;
  double* a_;
  double* b_;
};

}  // namespace dbscan::detail
