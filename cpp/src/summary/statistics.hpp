#pragma once

#include <dbscan/summary.hpp>
#include <span>
#include <vector>

#include "metrics/dataset.hpp"
#include "summary/circle.hpp"

namespace dbscan::detail {

/// Describes one cluster after another, in two passes over its rows: one for its box and its
/// centre, and one for the distances from that centre. Each thread needs its own.
class ClusterStatistics {
 public:
  /// `summary` must have room for every cluster. If `team` is not null, it shares each cluster's
  /// rows among its threads.
  ClusterStatistics(const Dataset& data, Metric metric, Summary& summary, Team* team);

  /// Fills in all but the counts. `rows` must come from `Members`, and must not be empty.
  void describe(std::size_t cluster, std::span<const Row> rows);

 private:
  /// What the first pass finds in some rows.
  struct Totals {
    void merge(const Totals& later);

    std::vector<double> low;
    std::vector<double> high;
    std::vector<double> offsets;  // The sum of each transformed row's offset from the first.
    double weight = 0;
  };

  /// What the second pass finds.
  struct Distances {
    void merge(const Distances& later);

    double furthest = 0;
    double nearest = HUGE_VAL;
    Row nearest_row = no_point;
  };

  template <class Result, class Add>
  void reduce(std::span<const Row> rows, Result& total, Result& part, const Result& nothing,
              const Add& add) const;
  void add_totals(std::span<const Row> rows, double* values, double shrink, Totals& totals) const;
  void find_centre(std::size_t cluster, std::size_t size, double shrink);
  void measure_round_circles(std::size_t cluster, std::span<const Row> rows);
  void measure_from_centre(std::size_t cluster, std::span<const Row> rows);
  void find_first_and_last(std::size_t cluster, std::span<const Row> rows);

  const Dataset& data_;
  Metric metric_;
  Summary& summary_;
  Team* team_;
  std::size_t columns_;
  std::size_t dims_;
  std::vector<Circle> circles_;  // One for each column.
  std::vector<double> point_;    // The first row and then the centre, both transformed.
  Totals nothing_;
  Totals total_;
  Totals part_;
};

}  // namespace dbscan::detail
