#include <algorithm>
#include <dbscan/cluster.hpp>
#include <dbscan/predictor.hpp>
#include <mutex>
#include <optional>

#include "dbscan/borders.hpp"
#include "parallel/filled_vector.hpp"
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
        clusters(stored.index().tree(), Buffer<Mask>(stored.index().tree().node_count())),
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

/// A copy with none of the caller's pointers.
Options settings_of(Options options) {
  options.weights = nullptr;
  options.groups = nullptr;
  options.progress = nullptr;
  if (auto* real = std::get_if<RealTimes>(&options.times)) real->values = nullptr;
  if (auto* whole = std::get_if<IntegerTimes>(&options.times)) whole->values = nullptr;
  return options;
}

}  // namespace

class Predictor::State {
 public:
  State(const Points& points, double eps, std::int64_t min_pts, const std::int64_t* labels,
        const std::uint8_t* core, const Options& options)
      : formula_(make_formula(options, points.columns, eps)),
        fitted_(points, options),
        settings_(settings_of(options)),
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
    core_rows_ = rows_where(data.usable_rows(settings_.nan, team).span(), team,
                            [&](Row row) { return core[row] != 0; });
    // With no border points, a new row must coincide with a core point in time as well as in space.
    if (options.border == Border::noise) data.constraints.require_equal_times();
    if (core_rows_.size > 0)
      core_.emplace(data, core_rows_.span(), labels, formula_->radius(eps), border_, team);
  }

  [[nodiscard]] std::vector<std::int64_t> predict(const Points& points,
                                                  const Options& options) const {
    fitted_.check_new(points, options);
    Dataset data(points, options, *formula_);
    data.weights = nullptr;
    Team team(options, useful_threads(points));
    RowList rows = data.usable_rows(settings_.nan, team);
    std::vector<std::int64_t> labels = filled_vector(points.rows, noise, team);
    if (core_ && rows.size > 0) {
      team.progress().begin_stage(0.3);
      const Index queries(data, std::move(rows), core_->stored.index(), team);
      team.progress().begin_stage(0.99);
      label(queries, labels.data(), team);
    }
    team.progress().finish();
    return labels;
  }

  [[nodiscard]] Nearest nearest(const Points& points, const Options& options) const {
    if (!core_) {
      return {predict(points, options), std::vector(points.rows, HUGE_VAL),
              std::vector<std::int64_t>(points.rows, -1)};
    }
    Nearest found = nearest_core(*core_).nearest(points, options);
    for (std::int64_t& row : found.rows) {
      if (row >= 0) row = core_rows_.rows[static_cast<std::size_t>(row)];
    }
    return found;
  }

 private:
  /// The index for `predict` is tuned to eps and holds the dropped clusters too, so this is
  /// another, made from its copy of the rows.
  const NearestCore& nearest_core(const CoreIndex& index) const {
    const std::scoped_lock lock(nearest_mutex_);
    if (nearest_) return *nearest_;
    const Tree& tree = index.stored.index().tree();
    std::vector<std::int64_t> labels(tree.size());
    std::vector<std::uint8_t> kept(tree.size());
    for (std::size_t position = 0; position < tree.size(); ++position) {
      const Row copy = tree.row(position);
      labels[copy] = final_label(index.clusters.labels.of[position]);
      kept[copy] = labels[copy] != noise ? 1 : 0;
    }
    const Dataset& copy = index.stored.index().data();
    Options options = settings_;
    options.groups = copy.constraints.groups;
    if (auto* real = std::get_if<RealTimes>(&options.times))
      real->values = std::get<RealTimes>(copy.constraints.times).values;
    if (auto* whole = std::get_if<IntegerTimes>(&options.times))
      whole->values = std::get<IntegerTimes>(copy.constraints.times).values;
    return nearest_.emplace(copy.points, labels.data(), kept.data(), options);
  }

  [[nodiscard]] std::int64_t final_label(Label label) const {
    return final_labels_.empty() ? label : final_labels_[label];
  }

  void label(const Index& queries, std::int64_t* labels, Team& team) const {
    const Neighbours neighbours(queries, core_->stored.index(), radius_, team);
    const BorderRule borders(border_, neighbours, core_->clusters, core_->repeats);
    team.progress().follow_next_loop();
    search_from_leaves(neighbours, team, [&](QueryLeaf& query) {
      const LeafLabels found = borders.clusters_of(query, {queries.tree().slots(query.leaf)});
      for (std::size_t slot = 0; const Row row : queries.tree().rows(query.leaf)) {
        const Label label = found[slot++];
        if (label != no_label) labels[row] = final_label(label);
      }
    });
  }

  std::unique_ptr<Formula> formula_;
  FittedShape fitted_;
  Options settings_;
  Border border_;
  double radius_;
  std::vector<std::int64_t> final_labels_;  // It is empty unless small clusters were dropped.
  RowList core_rows_;
  std::optional<CoreIndex> core_;
  mutable std::mutex nearest_mutex_;
  mutable std::optional<NearestCore> nearest_;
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

Nearest Predictor::nearest(const Points& points, const Options& options) const {
  return state_->nearest(points, options);
}

}  // namespace dbscan
