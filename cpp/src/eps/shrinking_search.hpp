#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "eps/ruler.hpp"
#include "search/search.hpp"

namespace dbscan::detail {

/// The greatest reading below `reading`, or a negative number.
inline double just_below(double reading) {
  return reading > 0 ? std::bit_cast<double>(std::bit_cast<std::uint64_t>(reading) - 1) : -1;
}

/// A search in which each row looks only as far as could still change its answer. `Collector` has:
///
///   Mask columns(NodeId node)       the points of a leaf that matter; for a fork, whether any do
///   void take(unsigned row, Position first, Mask columns, const double* readings)
///   double bound(unsigned row)      the highest reading that still matters; negative if none does
template <class Collector>
class ShrinkingSearch : Search<ShrinkingSearch<Collector>> {
  using Base = Search<ShrinkingSearch>;
  friend Base;

 public:
  /// `neighbours` is the origin's, and this thread's own, with a reach for each row.
  ShrinkingSearch(const Ruler& ruler, Neighbours& neighbours, Origin& origin, Collector& collector)
      : Base(origin), ruler_(ruler), own_(neighbours), collector_(collector) {
    if (ruler.reads_sums()) this->tile_.sums = sums_;
  }

  void run(Mask rows) {
    open_ = rows;
    for_slots(rows, [&](unsigned row) { shrink(row); });
    this->search_all(open_);
  }

 private:
  [[nodiscard]] Mask wanted(NodeId node) const {
    if (open_ == 0 || collector_.columns(node) == 0) return 0;
    if (!ruler_.is_one_place(node) || node == this->leaf_) return open_;
    // Filters cannot rule out a tie, but one reading speaks for a whole mass of repeats.
    return slots_where(own_.probe(this->leaf_, open_, node).some, [&](unsigned row) {
      const double bound = collector_.bound(row);
      return own_.distance(this->first_ + row, this->targets_[node].first, bound) <= bound;
    });
  }

  static Mask engulf(NodeId /*node*/, Mask /*rows*/) { return 0; }

  [[nodiscard]] bool right_first(NodeId node, Mask rows, bool /*from_right*/) const {
    return this->right_is_nearer(node, rows);
  }

  void shrink(unsigned row) {
    const double bound = collector_.bound(row);
    if (bound < 0) {
      open_ &= ~bit(row);
    } else {
      own_.limit(row, ruler_.limit_for(bound));
    }
  }

  void meet(NodeId other, Mask rows) {
    this->compare(rows, other, collector_.columns(other));
    const Position first = this->targets_[other].first;
    for_slots(this->tile_.hit, [&](unsigned row) {
      if (ruler_.reads_sums()) {
        collector_.take(row, first, this->tile_.near[row], sums_[row]);
      } else {
        measure(row, first, this->tile_.near[row]);
      }
      shrink(row);
    });
  }

  /// The formula is dear, so the likeliest columns go first, and may rule out the rest.
  void measure(unsigned row, Position first, Mask columns) {
    this->checkpoint();
    const Position query = this->first_ + row;
    double longest = ruler_.length_for(collector_.bound(row));
    std::array<std::pair<double, unsigned>, leaf_capacity> queue;
    auto* end = queue.data();
    for_slots(columns, [&](unsigned column) {
      const double length = ruler_.least_length(query, first + column);
      if (length <= longest) *end++ = {length, column};
    });
    std::sort(queue.data(), end);
    for (const auto* next = queue.data(); next != end && next->first <= longest; ++next) {
      const unsigned column = next->second;
      const double reading = sums_[row][column] =
          query == first + column ? 0 : own_.distance(query, first + column, collector_.bound(row));
      if (reading > collector_.bound(row)) continue;
      collector_.take(row, first, bit(column), sums_[row]);
      if (collector_.bound(row) < 0) return;
      longest = ruler_.length_for(collector_.bound(row));
    }
  }

  const Ruler& ruler_;
  Neighbours& own_;
  Collector& collector_;
  Mask open_ = 0;
  RowSums sums_[leaf_capacity];
};

}  // namespace dbscan::detail
