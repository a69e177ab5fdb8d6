#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "passes/exact_sum.hpp"
#include "search/index.hpp"

namespace dbscan::detail {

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
inline double select(double* first, double* nth, double* last, const Kernels& kernels) {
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
      items_.push_back({readings[column], index.data.weights[index.tree.row(first + column)]});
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
      sum += items_[i].weight;
      if (sum < goal * (1 - error)) continue;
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

}  // namespace dbscan::detail
