#include "search/nearest_search.hpp"

#include <algorithm>
#include <atomic>

#include "metrics/row_pair.hpp"

namespace dbscan::detail {

// A transformation makes no value more than 2^70 times smaller, so values from 2^-270 up become
// coordinates from 2^-340 up. Two such that are unequal differ by at least 2^-392.
bool reduced_distances_decide(const Index& index, Team& team) {
  const Dataset& data = index.data();
  const Formula& formula = *data.formula;
  if (!formula.is_decided_by_norm()) return false;
  if (formula.norm() != Norm::l2) return true;
  const double least = 0x1p-270 / formula.scale();
  const double most = 0x1p380 / formula.scale();
  const auto in_range = [&](double period) {
    return std::isinf(period) || (period >= least && period <= most);
  };
  std::atomic<bool> decides = std::ranges::all_of(formula.period(), in_range);
  const bool zero_rows_matter = formula.zero_row_distance() > 0;
  team.for_ranges(data.points.rows, rows_per_piece(data.points.columns),
                  [&](std::size_t first, std::size_t last) {
                    // The cosine's distance is half the reduced one by definition, whatever the
                    // range.
                    bool fine =
                        zero_rows_matter || all_in_range(data.points, first, last, least, most);
                    for (std::size_t row = first; row < last && fine && zero_rows_matter; ++row)
                      fine = !is_zero_row(data.points, static_cast<Row>(row));
                    if (!fine) decides = false;
                  });
  return decides;
}

NearestSearch::NearestSearch(const Index& index, const Repeats& repeats, Team& team)
    : queries_(index),
      targets_(index),
      repeats_(repeats),
      formula_(*index.data().formula),
      constraints_(index.constraints(), index.constraints()),
      keys_are_reduced_(reduced_distances_decide(index, team)),
      budget_(keys_are_reduced_ ? CloseCallBudget(index) : CloseCallBudget()) {}

NearestSearch::NearestSearch(const Index& queries, const Index& targets, const Repeats& repeats,
                             bool keys_are_reduced)
    : queries_(queries),
      targets_(targets),
      repeats_(repeats),
      formula_(*targets.data().formula),
      constraints_(queries.constraints(), targets.constraints()),
      keys_are_reduced_(keys_are_reduced) {}

double NearestSearch::least_key(Position query) const {
  if (keys_are_reduced_ || formula_.zero_row_distance() == 0) return 0;
  return is_zero_row(queries_.data().points, queries_.tree().row(query))
             ? formula_.zero_row_distance()
             : 0;
}

// A distance may have been worked out at a scale of its own, and so round differently: the margin
// covers that. Near the ends of their range, squares are too coarse to rule anything out.
double NearestSearch::limit_for_distance(double distance) const {
  if (distance == HUGE_VAL) return distance;
  const double limit = formula_.band(distance).outer * (1 + 0x1p-20);
  if (formula_.norm() != Norm::l2) return limit;
  return limit > 0x1p790 ? HUGE_VAL : std::max(limit, 0x1p-790);
}

double NearestSearch::measure(Position query, Position target, double limit) const {
  const RowPair pair(queries_.data(), queries_.tree().row(query), targets_.data(),
                     targets_.tree().row(target));
  return keys_are_reduced_ ? pair.reduced() : pair.distance(limit);
}

}  // namespace dbscan::detail
