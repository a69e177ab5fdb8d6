#include <algorithm>
#include <dbscan/cluster.hpp>
#include <dbscan/predictor.hpp>
#include <optional>

#include "dbscan/borders.hpp"
#include "search/search_profile.hpp"
#include "search/stored_index.hpp"
#include "table/checks.hpp"

namespace dbscan {

using namespace detail;

namespace {

/// The core points of a clustering, indexed, with their clusters.
struct CoreIndex {
  /// `labels` has the cluster of each row of `given`.
  CoreIndex(const Dataset& given, std::span<const Row> rows, const std::int64_t* labels,
            double radius, Border border, Team& team)
      : stored(given, rows, {.length = given.formula->lengths(radius).outer}, team),
        clusters{Buffer<Mask>(stored.index().tree().node_count()),
                 NodeLabels(stored.index().tree())},
        repeats(BorderRule::repeats_for(border, stored.index(), team)) {
    const Tree& tree = stored.index().tree();
    clusters.labels.assign(tree, team, [&](NodeId leaf, Label* out) {
      clusters.core[leaf] = tree.slots(leaf);
      LabelRange range;
      for (const Row copy : tree.rows(leaf)) {
        const Row row = rows[copy];
        if (labels[row] < 0 || labels[row] >= no_label)
          refuse("core row ", row, " has the label ", labels[row]);
        range.include(*out++ = static_cast<Label>(labels[row]));
      }
      return range;
    });
  }

  StoredIndex stored;
  Clusters clusters;
  std::optional<Repeats> repeats;
};

}  // namespace

class Predictor::State {
 public:
  State(const Points& points, double eps, std::int64_t min_pts, const std::int64_t* labels,
        const std::uint8_t* core, const Options& options)
      : formula_(make_formula(options, points.columns, eps)),
        fitted_(points, options),
        nan_(options.nan),
        border_(options.border == Border::noise ? Border::first : options.border),
        radius_(options.border == Border::noise ? 0 : formula_->radius(eps)) {
    // A border point of a cluster that was too small joins no other, so those clusters are needed.
    Result all;
    if (options.min_cluster_size > 1) {
      Options undropped = options;
      undropped.min_cluster_size = 1;
      undropped.border = Border::noise;
      all = cluster(points, eps, min_pts, undropped);
      final_labels_.resize(all.n_clusters);
      for (std::size_t row = 0; row < points.rows; ++row) {
        if (all.core[row] != 0)
          final_labels_[static_cast<std::size_t>(all.labels[row])] = labels[row];
      }
      labels = all.labels.data();
      core = all.core.data();
    }

    Dataset data(points, options, *formula_);
    Team team(options, useful_threads(points));
    team.progress().begin_stage(0.9);
    const RowList rows = rows_where(data.usable_rows(nan_, team).span(), team,
                                    [&](Row row) { return core[row] != 0; });
    // With no border points, a new row must coincide with a core point in time as well as in space.
    if (options.border == Border::noise) data.constraints.require_equal_times();
    if (rows.size > 0)
      core_.emplace(data, rows.span(), labels, formula_->radius(eps), border_, team);
  }

  [[nodiscard]] std::vector<std::int64_t> predict(const Points& points,
                                                  const Options& options) const {
    fitted_.check_new(points, options);
    Dataset data(points, options, *formula_);
    data.weights = nullptr;
    Team team(options, useful_threads(points));
    RowList rows = data.usable_rows(nan_, team);
    std::vector<std::int64_t> labels(points.rows, noise);
    if (core_ && rows.size > 0) {
      team.progress().begin_stage(0.3);
      const Index queries(data, std::move(rows), core_->stored.index(), team);
      team.progress().begin_stage(0.99);
      label(queries, labels.data(), team);
    }
    team.progress().finish();
    return labels;
  }

 private:
  void label(const Index& queries, std::int64_t* labels, Team& team) const {
    const Neighbours neighbours(queries, core_->stored.index(), radius_, team);
    const BorderRule borders(border_, neighbours, core_->clusters, core_->repeats);
    team.progress().follow_next_loop();
    search_from_leaves(neighbours, team, [&](QueryLeaf& query) {
      const LeafLabels found = borders.clusters_of(query, {queries.tree().slots(query.leaf)});
      for (std::size_t slot = 0; const Row row : queries.tree().rows(query.leaf)) {
        const Label label = found[slot++];
        if (label != no_label) labels[row] = final_labels_.empty() ? label : final_labels_[label];
      }
    });
  }

  std::unique_ptr<Formula> formula_;
  FittedShape fitted_;
  Nan nan_;
  Border border_;
  double radius_;
  std::vector<std::int64_t> final_labels_;  // It is empty unless small clusters were dropped.
  std::optional<CoreIndex> core_;
};

Predictor::Predictor(const Points& points, double eps, std::int64_t min_pts,
                     const std::int64_t* labels, const std::uint8_t* core, const Options& options) {
  check_eps(eps);
  check_min_pts(min_pts);
  check_options(points, options);
  if (points.rows > 0 && (labels == nullptr || core == nullptr)) refuse("labels or core is null");
  state_ = std::make_shared<const State>(points, eps, min_pts, labels, core, options);
}

std::vector<std::int64_t> Predictor::predict(const Points& points, const Options& options) const {
  return state_->predict(points, options);
}

}  // namespace dbscan
