#include "eps/core_readings.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "eps/lowest_readings.hpp"
#include "eps/shrinking_search.hpp"
#include "passes/exact_sum.hpp"

namespace dbscan::detail {
namespace {

/// What is fixed for one call.
struct Task {
  const Ruler& ruler;
  std::int64_t min_pts;
  double highest;
  std::size_t usual_count;      // About how many neighbours make a point core.
  const Buffer<Mask>& weighty;  // As `ShrinkingSearch` asks of `columns`.
  const Mask* settled;
  double* readings;
};

/// Finds the core readings of a run of leaves.
template <class Lowest>
class CoreCollector {
 public:
  CoreCollector(const Task& task, Team& team)
      : task_(task), index_(task.ruler.index()), neighbours_(index_), origin_(neighbours_, team) {}

  void run(NodeId leaf) {
    origin_.leaf = leaf;
    const Tree& tree = index_.tree;
    double* out = task_.readings + tree[leaf].first;
    // Rows search a few at a time if their readings would fill much memory.
    const std::size_t at_once = std::max<std::size_t>((1U << 18U) / task_.usual_count, 1);
    const Mask settled = task_.settled != nullptr ? task_.settled[leaf] : 0;
    for_slots(settled, [&](unsigned slot) { out[slot] = 0; });
    const Mask searched = tree.slots(leaf) & ~answer_zero_rows(leaf, out) & ~settled;
    for (Mask rest = searched; rest != 0;) {
      const Mask rows = rest & (first_slots(std::min(at_once, leaf_capacity)) << lowest(rest));
      rest &= ~rows;
      // Neighbouring leaves have like readings. A guess from the last spares most of the sorting.
      const double guess = std::min(guess_, task_.highest);
      const Mask missed = search(rows, guess, out);
      if (missed != 0 && guess < task_.highest) search(missed, task_.highest, out);
    }
    if (task_.ruler.reads_sums() && index_.data.dims() <= 4 && searched != 0) {
      std::array<double, 5> some{};
      for (std::size_t i = 0; i < some.size(); ++i) {
        const Mask later = searched & ~(bit(i * tree[leaf].size / some.size()) - 1);
        some[i] = out[lowest(later != 0 ? later : searched)];
      }
      std::ranges::sort(some);
      guess_ = some[3] * (1 + (1.5 / std::sqrt(static_cast<double>(task_.usual_count))));
    }
  }

  // What `ShrinkingSearch` calls.

  [[nodiscard]] Mask columns(NodeId node) const { return task_.weighty[node]; }
  [[nodiscard]] double bound(unsigned row) const { return rows_[row].bound; }

  void take(unsigned row, Position first, Mask columns, const double* readings) {
    State& state = rows_[row];
    state.lowest.add(index_, first, columns, readings);
    if (state.lowest.size() < state.due) return;
    const double reading = state.lowest.settle(index_, task_.min_pts);
    if (reading < HUGE_VAL) {
      state.lowest.trim(reading, task_.min_pts);
      state.bound = just_below(reading);
    }
    state.due =
        state.lowest.size() + 1 + (state.lowest.size() / (task_.ruler.reads_sums() ? 1 : 8));
  }

 private:
  struct State {
    Lowest lowest;
    double bound = 0;
    std::size_t due = 0;  // The size at which to settle again.
  };

  /// Returns the rows that are not core within `bound`.
  Mask search(Mask rows, double bound, double* out) {
    for_slots(rows, [&](unsigned row) {
      rows_[row].lowest.clear();
      rows_[row].bound = bound;
      rows_[row].due = task_.usual_count * (bound < task_.highest ? 3 : 1);
    });
    ShrinkingSearch(task_.ruler, neighbours_, origin_, *this).run(rows);
    return slots_where(rows, [&](unsigned row) {
      return (out[row] = rows_[row].lowest.settle(index_, task_.min_pts)) == HUGE_VAL;
    });
  }

  /// A zero row under the cosine is equally far from all others, so a search would meet them all.
  Mask answer_zero_rows(NodeId leaf, double* out) const {
    const double distance = index_.data.formula->zero_row_distance();
    if (distance == 0 || task_.ruler.reads_sums()) return 0;
    const auto rows = index_.tree.rows(leaf);
    const Mask zeros = slots_where(index_.tree.slots(leaf), [&](unsigned slot) {
      return is_zero_row(index_.data.points, rows[slot]);
    });
    for_slots(zeros, [&](unsigned slot) {
      out[slot] =
          index_.data.weight(rows[slot]) >= static_cast<double>(task_.min_pts) ? 0 : distance;
    });
    return zeros;
  }

  const Task& task_;
  const Index& index_;
  Neighbours neighbours_;
  Origin origin_;
  std::array<State, leaf_capacity> rows_;
  double guess_ = HUGE_VAL;
};

Buffer<Mask> points_with_weight(const Index& index, Team& team) {
  const Tree& tree = index.tree;
  Buffer<Mask> masks(tree.node_count());
  tree.bottom_up(
      team,
      [&](NodeId leaf) {
        masks[leaf] = slots_where(tree.slots(leaf), [&](unsigned slot) {
          return index.data.weight(tree.rows(leaf)[slot]) > 0;
        });
      },
      [&](NodeId node, NodeId left, NodeId right) { masks[node] = masks[left] | masks[right]; });
  return masks;
}

template <class Lowest>
void collect(const Task& task, Team& team) {
  task.ruler.index().tree.for_leaf_runs(
      team,
      [&](std::span<const NodeId> leaves) {
        CoreCollector<Lowest> collector(task, team);
        for (const NodeId leaf : leaves) collector.run(leaf);
      },
      shortest_run(task.ruler.index()));
}

}  // namespace

Buffer<double> core_readings(const Ruler& ruler, std::int64_t min_pts, double highest,
                             const Mask* settled, double end, Team& team) {
  const Index& index = ruler.index();
  const std::size_t n = index.tree.size();
  Buffer<double> readings(n);
  ExactSum total;
  auto count = static_cast<double>(n);
  double weight = count;
  if (index.data.weights == nullptr) {
    total.add(weight);
  } else {
    count = weight = 0;
    for (const Row row : index.tree.rows(0)) {
      total.add(index.data.weights[row]);
      weight += index.data.weights[row];
      count += index.data.weights[row] > 0 ? 1 : 0;
    }
  }
  if (!total.reaches(min_pts)) {
    std::fill_n(readings.data(), n, HUGE_VAL);
    return readings;
  }

  const Buffer<Mask> weighty = points_with_weight(index, team);
  const double usual =
      std::clamp(std::round(static_cast<double>(min_pts) / weight * count), 1.0, count);
  const Task task{ruler,   min_pts, highest,        static_cast<std::size_t>(usual),
                  weighty, settled, readings.data()};
  team.next_loop_ends_at(end);
  index.data.weights == nullptr ? collect<Counted>(task, team) : collect<Weighted>(task, team);
  return readings;
}

}  // namespace dbscan::detail
