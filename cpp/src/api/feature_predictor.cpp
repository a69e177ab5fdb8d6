#include <algorithm>
#include <cmath>
#include <dbscan/features.hpp>
#include <numeric>
#include <optional>

#include "features/read_features.hpp"
#include "graph/pair_dbscan.hpp"
#include "table/checks.hpp"
#include "table/copied_rows.hpp"

namespace dbscan {

using namespace detail;

class FeaturePredictor::State {
 public:
  State(const Features& rows, double eps, std::int64_t min_pts, const std::int64_t* labels,
        const std::uint8_t* core, const Options& options, Team& team)
      : eps_(eps),
        metric_(options.metric),
        border_(options.border),
        nan_(options.nan),
        shape_(zero_column(rows), options),
        values_(read_features(rows, metric_, team)),
        copy_(Table(zero_column(rows), options), all_rows(values_->size()), team),
        table_{*values_, copy_.table().constraints},
        joining_(table_.constraints),
        labels_(labels, labels + values_->size()) {
    // A border point of a cluster that was too small joins no other, so those clusters are needed.
    Result all;
    if (options.min_cluster_size > 1) {
      Options undropped = options;
      undropped.min_cluster_size = 1;
      all = cluster(rows, eps, min_pts, undropped);
      clusters_ = std::move(all.labels);
      core = all.core.data();
    }
    const RowList core_rows = rows_where(usable_features(*values_, options, team).span(), team,
                                         [&](Row row) { return core[row] != 0; });
    zero_rows_ = rows_where(core_rows.span(), team,
                            [&](Row row) { return !values_->coincides_with_repeats(row); });
    // With no border points, a new row must coincide with a core point in time as well.
    if (border_ == Border::noise) joining_.require_equal_times();
    core_.emplace(copy_.table(), core_rows, values_.get(), team);
    index_.emplace(table_, core_->rows(), HUGE_VAL, team);
  }

  [[nodiscard]] std::vector<std::int64_t> predict(const Features& rows,
                                                  const Options& options) const {
    std::vector<std::int64_t> labels(shape_of(rows).rows, noise);
    std::vector<Row> best(labels.size(), no_point);
    const auto find_cores = [&](const ConstrainedRows& from, std::span<Query> queries) {
      if (border_ == Border::nearest) {
        find_nearest(from, queries, best, [](Row /*core*/) { return true; });
      } else {
        find_lowest(from, queries, best);
      }
      for (const Query& query : queries) {
        if (best[query.row] == no_point && !from.values.coincides_with_repeats(query.row)) {
          best[query.row] = equal_zero_row(from, query.row);
        }
      }
    };
    search(rows, options, border_ == Border::noise ? 0 : eps_, find_cores);
    for (std::size_t row = 0; row < labels.size(); ++row) {
      if (best[row] != no_point) labels[row] = labels_[best[row]];
    }
    return labels;
  }

  [[nodiscard]] Nearest nearest(const Features& rows, const Options& options) const {
    const std::size_t n = shape_of(rows).rows;
    Nearest found{std::vector(n, noise), std::vector(n, HUGE_VAL),
                  std::vector<std::int64_t>(n, -1)};
    std::vector<Row> best(n, no_point);
    search(rows, options, HUGE_VAL, [&](const ConstrainedRows& from, std::span<Query> queries) {
      find_nearest(from, queries, best, [&](Row core) { return labels_[core] != noise; });
      for (const auto& [row, distance] : queries) {
        if (best[row] == no_point) continue;
        found.labels[row] = labels_[best[row]];
        found.distances[row] = distance;
        found.rows[row] = best[row];
      }
    });
    return found;
  }

 private:
  static std::vector<Row> all_rows(std::size_t size) {
    std::vector<Row> rows(size);
    std::iota(rows.begin(), rows.end(), 0U);
    return rows;
  }

  /// Reads new rows, and calls `work(table, queries)` for batches of those that take part.
  template <class Work>
  void search(const Features& rows, Options options, double radius, const Work& work) const {
    options.metric = metric_;
    options.nan = nan_;
    options.weights = nullptr;
    options.period.clear();
    check_features(rows, options);
    shape_.check_new(zero_column(rows), options);
    const Points shape = shape_of(rows);
    Team team(options, shape.rows / queries_per_search);
    if (shape.rows > 0) {
      if (shape.columns != values_->columns()) {
        refuse("points has ", shape.columns, " columns, but the fitted points had ",
               values_->columns());
      }
      const auto values = read_features_like(*values_, rows, metric_, team);
      const ConstrainedRows from{*values, {options.times, options.groups}};
      const RowList usable = usable_features(*values, options, team);
      team.progress().begin_stage(0.99);
      team.progress().follow_next_loop();
      for_query_batches(usable.span(), radius, team,
                        [&](std::span<Query> queries) { work(from, queries); });
    }
    team.progress().finish();
  }

  [[nodiscard]] std::int64_t cluster_of(Row core) const {
    return clusters_.empty() ? labels_[core] : clusters_[core];
  }

  /// Finds for each query a core row of the lowest cluster that it can join.
  void find_lowest(const ConstrainedRows& from, std::span<Query> queries,
                   std::vector<Row>& best) const {
    index_->search(
        from, queries,
        [&](const Query& query, Row core) {
          return (best[query.row] == no_point || cluster_of(core) < cluster_of(best[query.row])) &&
                 from.constraints.allow(query.row, joining_, core);
        },
        [&](const Query& query, Row core, double /*distance*/) { best[query.row] = core; });
  }

  /// Under the cosine, a zero row is far from every other. But a new one cannot be told from those
  /// that were fitted, so it takes the lowest cluster among them.
  [[nodiscard]] Row equal_zero_row(const ConstrainedRows& from, Row row) const {
    const auto found = std::ranges::find_if(
        zero_rows_.span(), [&](Row core) { return from.constraints.allow(row, joining_, core); });
    return found != zero_rows_.span().end() ? *found : no_point;
  }

  /// Each query's radius ends as the distance to its nearest eligible core row.
  template <class IsEligible>
  void find_nearest(const ConstrainedRows& from, std::span<Query> queries, std::vector<Row>& best,
                    const IsEligible& is_eligible) const {
    index_->search(
        from, queries, [&](const Query& /*query*/, Row core) { return is_eligible(core); },
        [&](Query& query, Row core, double distance) {
          Row& held = best[query.row];
          if (held == no_point || distance < query.radius || wins_tie(table_, core, held))
            held = core;
          query.radius = distance;
        });
  }

  double eps_;
  Metric metric_;
  Border border_;
  Nan nan_;
  FittedShape shape_;
  std::unique_ptr<MetricRows> values_;
  CopiedRows copy_;  // It holds the times and groups.
  ConstrainedRows table_;
  Constraints joining_;  // What a new row needs to join the cluster of a core row.
  std::vector<std::int64_t> labels_;
  /// The labels before small clusters were dropped. It is empty if there was no least size.
  std::vector<std::int64_t> clusters_;
  RowList zero_rows_;  // Under the cosine, the core rows that are all zeros, in rising order.
  std::optional<DistinctRows> core_;
  std::optional<RowIndex> index_;
};

FeaturePredictor::FeaturePredictor(const Features& rows, double eps, std::int64_t min_pts,
                                   const std::int64_t* labels, const std::uint8_t* core,
                                   const Options& options) {
  check_clustering(rows, eps, min_pts, options);
  if (shape_of(rows).rows > 0 && (labels == nullptr || core == nullptr))
    refuse("labels or core is null");
  Team team(options, useful_threads_for(rows));
  state_ = std::make_shared<const State>(rows, eps, min_pts, labels, core, options, team);
}

std::vector<std::int64_t> FeaturePredictor::predict(const Features& rows,
                                                    const Options& options) const {
  return state_->predict(rows, options);
}

Nearest FeaturePredictor::nearest(const Features& rows, const Options& options) const {
  return state_->nearest(rows, options);
}

}  // namespace dbscan
