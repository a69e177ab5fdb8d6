#include "search/core_distances.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/exact_sum.hpp"
#include "search/candidate_list.hpp"
#include "search/nearest_walk.hpp"
#include "search/query_leaf.hpp"

namespace dbscan::detail {
namespace {

/// The points that have weight. The others can never make a neighbour core.
struct WeightedPoints {
  WeightedPoints(const Index& index, Team& team) : masks(index.tree().node_count()) {
    const Tree& tree = index.tree();
    const Dataset& data = index.data();
    tree.bottom_up(
        team,
        [&](NodeId leaf) {
          masks[leaf] = tree.slots(leaf);
          if (data.weights == nullptr) return;
          masks[leaf] = slots_where(
              masks[leaf], [&](unsigned slot) { return data.weights[tree.rows(leaf)[slot]] > 0; });
        },
        [&](NodeId node, NodeId left, NodeId right) { masks[node] = masks[left] | masks[right]; });
    if (data.weights == nullptr) {
      count = rounded_total = static_cast<double>(tree.size());
      total.add(count);
      return;
    }
    for (const Row row : tree.rows(0)) {
      total.add(data.weights[row]);
      rounded_total += data.weights[row];
      count += data.weights[row] > 0 ? 1 : 0;
    }
  }

  Buffer<Mask> masks;  // By node, as `NearestWalk` asks of `candidates`.
  ExactSum total;
  double rounded_total = 0;
  double count = 0;
};

/// What is fixed for one call.
struct Task {
  const NearestSearch& search;
  const WeightedPoints& weighted;
  std::int64_t min_pts;
  std::size_t usual_count;  // About how many neighbours make a point core.
  double highest;
  double* keys;
  InnerNeighbours* inner;
};

/// One query's search.
struct Query {
  CandidateList list;  // It holds every target seen so far that may be below `found`.
  double found;        // The lowest key at which the point is known to be core, or infinity.
  double bound;
  double least_key;
  std::size_t due;  // The size of the list at which to lower the bound next.
};

/// What one thread keeps from leaf to leaf.
struct Workspace {
  explicit Workspace(const Task& task)
      : tests(task.search), threshold(task.search.targets(), task.min_pts) {}

  NearestTests tests;
  CoreThreshold threshold;
  std::array<Query, leaf_capacity> queries;
  double guess = HUGE_VAL;  // A key that is a little above most of those in the last leaf.
};

/// A k-nearest-neighbour search from one leaf. It ranks by the filter's estimates, and at the end
/// measures only the few targets whose estimates are within the error of the k-th.
class CoreDistanceSearch : public NearestWalk<CoreDistanceSearch> {
  friend NearestWalk;

 public:
  CoreDistanceSearch(const Task& task, Workspace& workspace, Team& team, NodeId leaf)
      : NearestWalk(workspace.tests, team, leaf),
        task_(task),
        workspace_(workspace),
        queries_(workspace.queries) {}

  void run() {
    const Mask all = targets_.slots(leaf_);
    if (is_core_at_zero()) return for_slots(all, [&](unsigned row) { write(row, 0, {}); });
    if (error(0).exact_below < HUGE_VAL) prefetch_own_rows();
    // Rows search a few at a time if their lists would fill much memory.
    const std::size_t at_once =
        std::clamp<std::size_t>((1U << 17U) / task_.usual_count, 1, leaf_capacity);
    for (Mask rest = all; rest != 0;) {
      const Mask rows = rest & (first_slots(at_once) << lowest(rest));
      rest &= ~rows;
      const double guess = std::min(workspace_.guess, task_.highest);
      Mask missed = search_within(rows, guess);
      if (missed != 0 && guess < task_.highest) missed = search_within(missed, task_.highest);
      for_slots(missed, [&](unsigned row) { write(row, HUGE_VAL, {}); });
      if (at_once < leaf_capacity) for_slots(rows, [&](unsigned row) { queries_[row].list = {}; });
    }
    if (estimates_keys_ && search_.targets().data().dims() <= 4) update_guess();
  }

 private:
  /// Whether the leaf is copies of one point, which are enough to make each other core.
  [[nodiscard]] bool is_core_at_zero() const {
    if (!search_.repeats().is_one_point(leaf_) || search_.least_key(first_) > 0) return false;
    double weight = 0;
    for (const Row row : targets_.rows(leaf_)) weight += search_.targets().data().weight(row);
    return RoundedGoal(static_cast<double>(task_.min_pts), summation_error(leaf_capacity))
        .is_surely_reached(weight);
  }

  /// The formula will read these rows from the caller's table, where they lie scattered.
  void prefetch_own_rows() const {
    const Points& points = search_.targets().data().points;
    for (const Row row : targets_.rows(leaf_)) {
      prefetch(static_cast<const std::byte*>(points.data) + (row * points.row_stride));
    }
  }

  /// In few dimensions, neighbouring leaves have similar core distances. Starting from a bound that
  /// is about right spares most of the ranking.
  void update_guess() {
    std::array<double, 5> some{};
    for (std::size_t i = 0; i < some.size(); ++i)
      some[i] = task_.keys[first_ + (i * targets_[leaf_].size / some.size())];
    std::ranges::sort(some);
    workspace_.guess = some[3] * (1 + (1.5 / std::sqrt(static_cast<double>(task_.usual_count))));
  }

  /// Writes the results of those rows that are core within `bound`, and returns the others.
  Mask search_within(Mask rows, double bound) {
    for_slots(rows, [&](unsigned row) {
      Query& query = queries_[row];
      query.list.clear();
      query.list.add(first_ + row, 0);
      query.found = HUGE_VAL;
      query.bound = bound;
      query.least_key = search_.keys_are_reduced() ? 0 : search_.least_key(first_ + row);
      query.due = task_.usual_count * (bound < task_.highest ? 3 : 1);
      if (task_.usual_count == 1) lower_bound(row, true);
    });
    search(rows);
    return slots_where(rows, [&](unsigned row) {
      lower_bound(row, true);
      const Query& query = queries_[row];
      if (query.found > bound || query.found == HUGE_VAL) return true;
      write(row, query.found, query.list.targets());
      return false;
    });
  }

  void write(unsigned row, double key, std::span<const Position> nearer) {
    task_.keys[first_ + row] = key;
    const bool all_have_weight = task_.weighted.count == static_cast<double>(targets_.size());
    if (task_.inner != nullptr) task_.inner->set(first_ + row, nearer, all_have_weight);
  }

  [[nodiscard]] Mask candidates(NodeId node) const { return task_.weighted.masks[node]; }
  [[nodiscard]] double bound(unsigned row) const { return queries_[row].bound; }

  /// An inexact filter cannot rule out a tie, but one measurement speaks for a whole mass of
  /// repeats.
  [[nodiscard]] Mask rows_that_need(NodeId node, Mask rows) const {
    if (!search_.repeats().is_one_point(node) || node == leaf_) return rows;
    return slots_where(tests_.test_box(leaf_, rows, node).some, [&](unsigned row) {
      return error(row).exact_below > (estimates_keys_ ? bound(row) : HUGE_VAL) ||
             search_.measure(first_ + row, targets_[node].first, bound(row)) <= bound(row);
    });
  }

  [[nodiscard]] EstimateError error(unsigned row) const {
    return estimates_keys_ ? filter_.error(row) : EstimateError{};
  }

  void collect(unsigned row, NodeId other, Mask columns) {
    Query& query = queries_[row];
    const Position first = targets_[other].first;
    if (other == leaf_) columns &= ~bit(row);
    if (estimates_keys_) {
      query.list.add(first, columns, estimates(row));
      if (query.list.size() >= query.due) lower_bound(row, false);
      return;
    }
    const auto take = [&](unsigned column, double key) {
      query.list.add(first + column, key);
      if (query.list.size() >= query.due) lower_bound(row, false);
    };
    measure_each(row, other, columns, [](unsigned, double) { return true; }, take);
  }

  /// Ranks a row's list, lowers its bound to the k-th key, and drops what lies beyond. That key is
  /// worked out exactly if `exactly` is set, or if ties would otherwise keep the list long.
  void lower_bound(unsigned row, bool exactly) {
    Query& query = queries_[row];
    CandidateList& list = query.list;
    const EstimateError error = this->error(row);
    double key = std::min(workspace_.threshold(list.keys(), list.targets().data()), query.found);
    if (key >= error.exact_below && key < HUGE_VAL) {
      query.bound = std::min(query.bound, error.widen(key));
      list.keep_up_to(error.widen(error.widen(key)));
      exactly = exactly || list.size() > (2 * task_.usual_count) + leaf_capacity;
      if (exactly) measure_from(row, error.narrow(error.narrow(key)));
      key = exactly
                ? std::min(workspace_.threshold(list.keys(), list.targets().data()), query.found)
                : HUGE_VAL;
    }
    if (key < HUGE_VAL) {
      query.found = key;
      list.keep_up_to(just_below(key));
      query.bound =
          key <= query.least_key && list.size() <= 1 ? -1 : std::min(query.bound, just_below(key));
    }
    query.due = list.size() + 1 + (list.size() / (estimates_keys_ ? 1 : 8));
  }

  /// Replaces the estimates from `lowest` up with exact keys. A lower estimate belongs to a target
  /// that is surely nearer than the k-th, so it cannot change which key that is.
  void measure_from(unsigned row, double lowest) {
    CandidateList& list = queries_[row].list;
    const Position query = first_ + row;
    const Points& points = search_.targets().data().points;
    Position last = query;
    double last_estimate = 0;
    double last_key = 0;
    for (std::size_t i = 0, measured = 0; i < list.size(); ++i) {
      double& key = list.keys()[i];
      const Position target = list.targets()[i];
      if (key < lowest || target == query) continue;
      // Repeats come one after another, and comparing two rows costs less than the formula.
      if (key != last_estimate ||
          std::is_neq(compare_rows(points, targets_.row(last), targets_.row(target)))) {
        if (++measured > 2) search_.count_close_call(query, target);
        last = target;
        last_estimate = key;
        last_key = search_.measure(query, target, HUGE_VAL);
      }
      key = last_key;
    }
  }

  const Task& task_;
  Workspace& workspace_;
  std::array<Query, leaf_capacity>& queries_;
};

}  // namespace

Buffer<double> core_distance_keys(const NearestSearch& search, std::int64_t min_pts, double highest,
                                  InnerNeighbours* inner, Team& team) {
  const Index& index = search.targets();
  const Tree& tree = index.tree();
  DBSCAN_ASSERT(&search.queries() == &index && min_pts >= 1);
  Buffer<double> keys(tree.size());
  const WeightedPoints weighted(index, team);
  if (!weighted.total.reaches(min_pts)) {
    team.for_each(tree.size(), 1U << 14U, [&](std::size_t i) {
      keys[i] = HUGE_VAL;
      if (inner != nullptr) inner->set(static_cast<Position>(i), {}, true);
    });
    return keys;
  }

  const double usual =
      std::round(static_cast<double>(min_pts) / weighted.rounded_total * weighted.count);
  const auto usual_count = static_cast<std::size_t>(std::clamp(usual, 1.0, weighted.count));
  const Task task{search, weighted, min_pts, usual_count, highest, keys.data(), inner};
  const auto search_run = [&](std::span<const NodeId> leaves) {
    Workspace workspace(task);
    for (const NodeId leaf : leaves) CoreDistanceSearch(task, workspace, team, leaf).run();
  };
  team.progress().follow_next_loop();
  tree.for_leaf_runs(team, search_run, shortest_run(index));
  return keys;
}

}  // namespace dbscan::detail
