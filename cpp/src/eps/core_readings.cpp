#include "eps/core_readings.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "eps/shrinking_search.hpp"
#include "passes/exact_sum.hpp"

namespace dbscan::detail {
namespace {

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

/// The value that sorting would put at `nth`. std::nth_element, the last resort here, spends most
/// of its time on mispredicted branches.
double select(double* first, double* nth, double* last, const Kernels& kernels) {
  for (int round = 0; last - first > 48; ++round) {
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

/// One row's lowest readings, when each neighbour counts once.
class Counted {
 public:
  void clear() { size_ = 0; }
  [[nodiscard]] std::size_t size() const { return size_; }

  void add(const Index& /*index*/, Position /*first*/, Mask columns, const double* readings) {
    if (readings_.size() < size_ + (2 * leaf_capacity))
      readings_.resize(2 * (size_ + leaf_capacity));
    double* end = &readings_[size_];
    for_slots(columns, [&](unsigned column) { *end++ = readings[column]; });
    size_ = static_cast<std::size_t>(end - readings_.data());
  }

  /// The reading at which these make the row core, or infinity.
  double settle(const Index& index, std::int64_t min_pts) {
    const auto needed = static_cast<std::size_t>(min_pts);
    if (size_ < needed) return HUGE_VAL;
    return select(readings_.data(), &readings_[needed - 1], &readings_[size_],
                  *index.route.kernels);
  }

  /// Keeps only the readings that settled on `reading`.
  void trim(double reading, std::int64_t min_pts) {
    double* below = partition(readings_.data(), &readings_[size_],
                              [&](double value) { return value < reading; });
    size_ = static_cast<std::size_t>(min_pts);
    std::fill(below, &readings_[size_], reading);
  }

 private:
  std::vector<double> readings_;
  std::size_t size_ = 0;
};

/// The same with weights.
class Weighted {
 public:
  void clear() { items_.clear(); }
  [[nodiscard]] std::size_t size() const { return items_.size(); }

  void add(const Index& index, Position first, Mask columns, const double* readings) {
    for_slots(columns, [&](unsigned column) {
      const double weight = index.data.weights[index.tree.row(first + column)];
      if (weight > 0) items_.push_back({readings[column], weight});
    });
  }

  /// `settle` has done it.
  static void trim(double /*reading*/, std::int64_t /*min_pts*/) {}

  double settle(const Index& /*index*/, std::int64_t min_pts) {
    std::ranges::sort(items_, {}, &Item::reading);
    const auto goal = static_cast<double>(min_pts);
    const double error = static_cast<double>(items_.size() + 4) * 0x1p-52;
    double sum = 0;
    ExactSum exact;
    for (std::size_t i = 0, summed = 0; i < items_.size(); ++i) {
      if ((sum += items_[i].weight) < goal * (1 - error)) continue;
      if (sum < goal * (1 + error)) {
        while (summed <= i) exact.add(items_[summed++].weight);
        if (!exact.reaches(min_pts)) continue;
      }
      items_.resize(i + 1);
      return items_[i].reading;
    }
    return HUGE_VAL;
  }

 private:
  struct Item {
    double reading;
    double weight;
  };

  std::vector<Item> items_;
};

/// What is fixed for one call.
struct Task {
  const Ruler& ruler;
  std::int64_t min_pts;
  double highest;
  std::size_t usual_count;  // About how many neighbours make a point core.
  double* readings;
};

/// Finds the core readings of a run of leaves.
template <class Lowest>
class CoreCollector {
 public:
  CoreCollector(const Task& task, Team& team)
      : task_(task), index_(task.ruler.index()), neighbours_(index_), team_(team) {}

  void run(NodeId leaf) {
    const Tree& tree = index_.tree;
    double* out = task_.readings + tree[leaf].first;
    // Rows search a few at a time if their readings would fill much memory.
    const std::size_t at_once = std::max<std::size_t>((1U << 18U) / task_.usual_count, 1);
    for (Mask rest = tree.slots(leaf) & ~answer_zero_rows(leaf, out); rest != 0;) {
      const Mask rows = rest & (first_slots(std::min(at_once, leaf_capacity)) << lowest(rest));
      rest &= ~rows;
      // Neighbouring leaves have like readings. A guess from the last spares most of the sorting.
      const double guess = std::min(guess_, task_.highest);
      const Mask missed = search(leaf, rows, guess, out);
      if (missed != 0 && guess < task_.highest) search(leaf, missed, task_.highest, out);
    }
    if (task_.ruler.reads_sums() && index_.data.dims() <= 4) {
      std::array<double, 5> some{};
      for (std::size_t i = 0; i < some.size(); ++i)
        some[i] = out[i * tree[leaf].size / some.size()];
      std::ranges::sort(some);
      guess_ = some[3] * (1 + (1.5 / std::sqrt(static_cast<double>(task_.usual_count))));
    }
  }

  // What `ShrinkingSearch` calls.

  [[nodiscard]] Mask columns(NodeId leaf) const { return index_.tree.slots(leaf); }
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
  Mask search(NodeId leaf, Mask rows, double bound, double* out) {
    for_slots(rows, [&](unsigned row) {
      rows_[row].lowest.clear();
      rows_[row].bound = bound;
      rows_[row].due = task_.usual_count * (bound < task_.highest ? 3 : 1);
    });
    ShrinkingSearch(task_.ruler, neighbours_, leaf, *this, team_).run(rows);
    return slots_where(rows, [&](unsigned row) {
      return (out[row] = rows_[row].lowest.settle(index_, task_.min_pts)) == HUGE_VAL;
    });
  }

  /// A zero row under the cosine is equally far from all others, so a search would meet them all.
  Mask answer_zero_rows(NodeId leaf, double* out) const {
    const double distance = index_.data.formula->zero_row_distance();
    if (distance == 0 || task_.ruler.reads_sums()) return 0;
    return slots_where(index_.tree.slots(leaf), [&](unsigned slot) {
      const Row row = index_.tree.rows(leaf)[slot];
      out[slot] = index_.data.weight(row) >= static_cast<double>(task_.min_pts) ? 0 : distance;
      return is_zero_row(index_.data.points, row);
    });
  }

  const Task& task_;
  const Index& index_;
  Neighbours neighbours_;
  Team& team_;
  std::array<State, leaf_capacity> rows_;
  double guess_ = HUGE_VAL;
};

template <class Lowest>
void collect(const Task& task, Team& team) {
  task.ruler.index().tree.for_leaf_runs(team, [&](std::span<const NodeId> leaves) {
    CoreCollector<Lowest> collector(task, team);
    for (const NodeId leaf : leaves) collector.run(leaf);
  });
}

}  // namespace

Buffer<double> core_readings(const Ruler& ruler, std::int64_t min_pts, double highest, double end,
                             Team& team) {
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

  const double usual =
      std::clamp(std::round(static_cast<double>(min_pts) / weight * count), 1.0, count);
  const Task task{ruler, min_pts, highest, static_cast<std::size_t>(usual), readings.data()};
  team.next_loop_ends_at(end);
  index.data.weights == nullptr ? collect<Counted>(task, team) : collect<Weighted>(task, team);
  return readings;
}

}  // namespace dbscan::detail
