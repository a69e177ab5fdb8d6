#include <algorithm>
#include <dbscan/cluster.hpp>
#include <dbscan/predictor.hpp>
#include <numeric>
#include <optional>

#include "input/checks.hpp"
#include "passes/borders.hpp"

namespace dbscan {

using namespace detail;

namespace {

template <class T>
std::vector<T> pick(const T* values, std::span<const Row> rows) {
  std::vector<T> picked(values != nullptr ? rows.size() : 0);
  for (std::size_t i = 0; i < picked.size(); ++i) picked[i] = values[rows[i]];
  return picked;
}

/// A copy of some rows of a data set, but for their weights.
struct CopiedRows {
  /// With `same_time`, neighbours must be at the very same time.
  CopiedRows(const Dataset& given, std::span<const Row> rows, bool same_time)
      : values(rows.size() * given.points.columns * bytes_of(given.points.scalar)),
        groups(pick(given.groups, rows)),
        data(given) {
    const Points& points = given.points;
    const auto bytes = static_cast<std::ptrdiff_t>(bytes_of(points.scalar));
    copy_rows(points, rows, values.data());
    data.points = Points(values.data(), points.scalar, rows.size(), points.columns,
                         bytes * static_cast<std::ptrdiff_t>(points.columns), bytes);
    data.weights = nullptr;
    if (given.groups != nullptr) data.groups = groups.data();
    const auto copy_times = [&](auto* times, auto& storage) {
      if (times == nullptr) return;
      storage = pick(times->values, rows);
      *times = {storage.data(), same_time ? 0 : times->eps};
    };
    copy_times(std::get_if<RealTimes>(&data.times), real_times);
    copy_times(std::get_if<IntegerTimes>(&data.times), integer_times);
  }

  Buffer<std::byte> values;
  std::vector<std::int64_t> groups;
  std::vector<double> real_times;
  std::vector<std::int64_t> integer_times;
  Dataset data;
};

/// The core points of a clustering, indexed.
struct CoreIndex {
  /// `numbers` has the cluster of each row of `given`.
  CoreIndex(const Dataset& given, std::span<const Row> rows, const std::int64_t* numbers,
            double reach, bool same_time, Team& team)
      : copy(given, rows, same_time),
        // Queries may lie anywhere, so they cannot share the targets' float32 band.
        route(choose_route(given, rows, reach, 0, team,
                           given.dims() <= few_dims ? Grain::float64 : Grain::sketches)),
        index(copy.data, usable_rows(copy.data, Nan::raise, team), route, 0.9, team),
        clusters(index.tree, all_slots(index.tree), team, [&](NodeId leaf, Mask, ClusterId* out) {
          ClusterRange range;
          for (const Row row : index.tree.rows(leaf)) {
            const ClusterId number = *out++ = static_cast<ClusterId>(numbers[rows[row]]);
            range.take({number, number});
          }
          return range;
        }) {}

  static Buffer<Mask> all_slots(const Tree& tree) {
    Buffer<Mask> masks(tree.node_count());
    for (const NodeId leaf : tree.leaves()) masks[leaf] = tree.slots(leaf);
    return masks;
  }

  CopiedRows copy;
  Route route;
  Index index;
  Clusters clusters;
};

}  // namespace

class Predictor::State {
 public:
  State(const Points& points, double eps, std::int64_t min_pts, const std::int64_t* labels,
        const std::uint8_t* core, const Options& options)
      : formula_(make_formula(options, points.columns, eps)),
        columns_(points.columns),
        time_kind_(options.times.index()),
        grouped_(options.groups != nullptr),
        nan_(options.nan),
        border_(options.border == Border::noise ? Border::first : options.border),
        reach_(options.border == Border::noise ? 0 : formula_->reach(eps)) {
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

    const Dataset data(points, options, *formula_);
    Team team(options, useful_threads(points));
    const Selection usable = usable_rows(data, nan_, team);
    std::vector<Row> rows;
    for (const Row row : usable.span()) {
      if (core[row] == 0) continue;
      if (labels[row] < 0 || labels[row] >= no_cluster)
        refuse("core row ", row, " has the label ", labels[row]);
      rows.push_back(row);
    }
    if (!rows.empty())
      core_.emplace(data, rows, labels, formula_->reach(eps), options.border == Border::noise,
                    team);
  }

  [[nodiscard]] std::vector<std::int64_t> predict(const Points& points,
                                                  const Options& options) const {
    check(points, options);
    Dataset data(points, options, *formula_);
    data.weights = nullptr;
    Team team(options, useful_threads(points));
    Selection rows = usable_rows(data, nan_, team);
    std::vector<std::int64_t> labels(points.rows, noise);
    if (core_ && rows.size > 0) {
      const Index queries(data, std::move(rows), core_->route, 0.3, team);
      const Neighbours neighbours(queries, core_->index, reach_, team);
      team.next_loop_ends_at(0.99);
      search_from_leaves(neighbours, team, [&](Origin& origin) {
        const LeafClusters numbers =
            attach_borders(origin, core_->clusters, {queries.tree.slots(origin.leaf)}, border_);
        for (std::size_t slot = 0; const Row row : queries.tree.rows(origin.leaf)) {
          const ClusterId number = numbers[slot++];
          if (number != no_cluster)
            labels[row] = final_labels_.empty() ? number : final_labels_[number];
        }
      });
    }
    team.finish();
    return labels;
  }

 private:
  void check(const Points& points, const Options& options) const {
    Options read;
    read.times = options.times;
    check_options(points, read);
    if (points.rows == 0) return;
    if (points.columns != columns_) {
      refuse("points has ", points.columns, " columns, but the fitted points had ", columns_);
    }
    if (options.times.index() != time_kind_) {
      refuse("times must be given if they were fitted, and only then, and be of the same kind");
    }
    if ((options.groups != nullptr) != grouped_)
      refuse("groups must be given if they were fitted, and only then");
  }

  std::unique_ptr<Formula> formula_;
  std::size_t columns_;
  std::size_t time_kind_;
  bool grouped_;
  Nan nan_;
  Border border_;
  double reach_;
  std::vector<std::int64_t> final_labels_;  // Empty unless small clusters were dropped.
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
