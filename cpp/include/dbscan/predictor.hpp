#pragma once

#include <cstdint>
#include <dbscan/nearest.hpp>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <memory>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace dbscan {

/// Labels new points against a finished clustering. It keeps its own copy of the core points, in
/// an index that is built once. Copies share that index, and calls may run concurrently.
class Predictor {
 public:
  /// Takes the arguments of a call to `cluster`, and the labels and core flags that it gave.
  Predictor(const Points& points, double eps, std::int64_t min_pts, const std::int64_t* labels,
            const std::uint8_t* core, const Options& options = {});

  /// For each row, the cluster that it would be a border point of, or `noise`. With
  /// `Border::noise`, only a row that coincides with a core point gets a cluster.
  ///
  /// From `options` it reads `threads`, `progress`, and the values of `times` and `groups`, which
  /// are required if they were fitted. All else is as it was fitted.
  [[nodiscard]] std::vector<std::int64_t> predict(const Points& points,
                                                  const Options& options = {}) const;

  /// For each row, its nearest core point at any distance, as `NearestCore` gives it. The first
  /// call builds a second index.
  [[nodiscard]] Nearest nearest(const Points& points, const Options& options = {}) const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

}  // namespace dbscan

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
