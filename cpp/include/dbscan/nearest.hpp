#pragma once

#include <cstdint>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <memory>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace dbscan {

/// Each row's nearest core point. Ties go to the smallest coordinates, then the earliest time, then
/// the lowest row. A row that has none gets `noise`, infinity and -1.
struct Nearest {
  /// The core point's cluster.
  std::vector<std::int64_t> labels;
  /// How far away it is, as the smallest eps at which the two would be neighbours.
  std::vector<double> distances;
  /// Its row among the fitted points.
  std::vector<std::int64_t> rows;
};

/// Finds the nearest core point of a clustering at any distance, so it needs no eps. It keeps its
/// own copy of the core points, in an index that is built once. Copies share that index, and calls
/// may run concurrently.
class NearestCore {
 public:
  /// Takes the points and the options of a clustering, and the labels and core flags that it gave.
  NearestCore(const Points& points, const std::int64_t* labels, const std::uint8_t* core,
              const Options& options = {});

  /// From `options` it reads `threads`, `progress`, and the values of `times` and `groups`, which
  /// are required if they were fitted. Only the core points of a row's own group count, and only
  /// those within the fitted `time_eps` of it.
  [[nodiscard]] Nearest nearest(const Points& points, const Options& options = {}) const;

 private:
  class State;
  std::shared_ptr<const State> state_;
};

}  // namespace dbscan

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
