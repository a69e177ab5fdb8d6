#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "metrics/formula.hpp"

namespace dbscan::detail {

/// The shortest stretch of a circle that holds some values. It runs upward from `low`, and so
/// passes the circle's end if `low` is greater than `high`.
struct Arc {
  double low;
  double high;
  double length;
  double mean;
};

/// An axis that wraps: a side of a periodic box, which starts at 0, or the longitudes, which start
/// half a turn below it. An open axis has an infinite period.
struct Circle {
  [[nodiscard]] double wrapped(double x) const {
    if (start == 0) return wrap(x, period);
    return std::abs(x) <= -start ? x : std::remainder(x, period);
  }

  /// The arc of some wrapped values is all but their widest gap. That gap is at least the mean one,
  /// so with more buckets than values it lies between two buckets, and no sort is needed.
  [[nodiscard]] Arc arc_of(std::span<const double> values) const {
    struct Bucket {
      double low = HUGE_VAL;
      double high = -HUGE_VAL;
    };
    const auto size = static_cast<double>(values.size());
    std::vector<Bucket> buckets(values.size() + 1);
    for (const double x : values) {
      const double place = smaller((x - start) / period * (size + 1), size);
      Bucket& bucket = buckets[static_cast<std::size_t>(place)];
      bucket = {std::min(bucket.low, x), std::max(bucket.high, x)};
    }
    std::erase_if(buckets, [](const Bucket& bucket) { return bucket.low > bucket.high; });

    Arc arc{buckets.front().low, buckets.back().high, 0, 0};
    double widest = period - (arc.high - arc.low);
    for (std::size_t i = 1; i < buckets.size(); ++i) {
      if (const double gap = buckets[i].low - buckets[i - 1].high; gap > widest) {
        widest = gap;
        arc = {buckets[i].low, buckets[i - 1].high, 0, 0};
      }
    }
    const auto along = [&](double x) { return (x - arc.low) + (x < arc.low ? period : 0); };
    arc.length = along(arc.high);
    for (const double x : values) arc.mean += along(x) / size;
    arc.mean = wrapped(arc.low + arc.mean);
    return arc;
  }

  double start = 0;
  double period = HUGE_VAL;
};

}  // namespace dbscan::detail
