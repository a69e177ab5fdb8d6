#pragma once

#include <dbscan/features.hpp>
#include <memory>

#include "graph/distinct_rows.hpp"
#include "graph/row_index.hpp"

namespace dbscan::detail {

/// A table of zeros with the shape of `rows`, for the checks that points go through.
Points shape_of(const Features& rows);

/// The same with a single column, for code that needs only the rows' times, groups and weights.
Points zero_column(const Features& rows);

/// Refuses a shape or options that do not suit the rows. It reads no values.
void check_features(const Features& rows, const Options& options);

/// Refuses what `check_features` does, and an `eps` or a `min_pts` that is out of range.
void check_clustering(const Features& rows, double eps, std::int64_t min_pts,
                      const Options& options);

/// How many threads the work on these rows can keep busy.
std::size_t useful_threads_for(const Features& rows);

/// Copies rows to cluster, as bits or as sparse rows.
std::unique_ptr<MetricRows> read_features(const Features& rows, Metric metric, Team& team);

/// Copies new rows in the form that `fitted` has.
std::unique_ptr<MetricRows> read_features_like(const MetricRows& fitted, const Features& rows,
                                               Metric metric, Team& team);

/// The rows that take part. Those with a NaN or an infinity are left out or refused.
RowList usable_features(const MetricRows& values, const Options& options, Team& team);

/// The rows of one call, copied and with their repeats folded.
struct FoldedFeatures {
  FoldedFeatures(const Features& rows, std::int64_t min_pts, const Options& options, Team& team);

  std::unique_ptr<MetricRows> values;
  ConstrainedRows table;
  DistinctRows distinct;
  CoreRule rule;
};

}  // namespace dbscan::detail
