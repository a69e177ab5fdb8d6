#include <dbscan/precomputed.hpp>
#include <optional>
#include <string>

#include "dbscan/small_clusters.hpp"
#include "graph/components.hpp"
#include "graph/distance_hierarchy.hpp"
#include "graph/edges.hpp"
#include "graph/expansion.hpp"
#include "graph/graph_rows.hpp"
#include "graph/matrix_rows.hpp"
#include "graph/prediction.hpp"
#include "hierarchy/sweep.hpp"
#include "table/checks.hpp"

namespace dbscan {
namespace {

using namespace detail;

std::size_t count_rows(const Distances& distances) {
  const std::size_t rows = std::visit([](const auto& given) { return given.rows; }, distances);
  check_rows(rows);
  return rows;
}

void refuse_geometry(const Options& options) {
  const auto refuse_option = [](const char* name) {
    refuse(name, " has no meaning with precomputed distances; leave it out");
  };
  if (options.metric != Metric::euclidean) refuse_option("metric");
  if (options.p != 2) refuse_option("p");
  if (!options.period.empty()) refuse_option("period");
}

/// Calls `work` with a reader of the rows. `fitted_rows` is given if they are those of new points.
template <class Work>
auto with_rows(const Distances& distances, std::optional<std::size_t> fitted_rows,
               const Work& work) {
  const auto read = [&]<class Given>(const Given& given) {
    if constexpr (std::is_same_v<Given, Points>) {
      if (given.scalar == Scalar::float32) return work(MatrixRows<float>(given, fitted_rows));
      if (given.scalar != Scalar::float64) {
        refuse("precomputed distances must be float32 or float64; convert them first");
      }
      return work(MatrixRows<double>(given, fitted_rows));
    } else {
      return work(GraphRows(given, fitted_rows));
    }
  };
  return std::visit(read, distances);
}

template <class Rows>
std::size_t threads_for(const Rows& rows) {
  return rows.size() * rows.mean_length() / (4 * entries_per_piece);
}

/// Also fills in what `model` needs beyond the result, unless it is null.
std::size_t cluster_distances(Output output, const Distances& distances, double eps,
                              std::int64_t min_pts, const Options& options,
                              PrecomputedModel* model) {
  check_eps(eps);
  check_min_pts(min_pts);
  refuse_geometry(options);
  const std::size_t n = count_rows(distances);
  if (n > 0 && output.labels == nullptr) refuse("the buffer for the labels is null");
  std::vector<std::uint8_t> own_core(output.core == nullptr ? n : 0);
  std::uint8_t* core = output.core == nullptr ? own_core.data() : output.core;

  return with_rows(distances, std::nullopt, [&](const auto& rows) {
    Team team(options, threads_for(rows));
    const Edges edges(rows, eps, options, team);
    team.progress().begin_stage(0.5);
    team.progress().follow_next_loop();
    edges.find_cores(min_pts, core);
    team.progress().begin_stage(0.99);
    const auto joined = Components(edges, core, options.border, team).run(output.labels);
    const std::size_t found =
        joined ? *joined : Expansion(edges, core, options.border, team).run(output.labels);
    if (model != nullptr) {
      model->missing = edges.missing();
      model->missing.resize(n);
      model->core_clusters.resize(n);
      for (std::size_t row = 0; row < n; ++row) {
        model->core_clusters[row] = core[row] != 0 ? output.labels[row] : noise;
      }
    }
    const std::size_t kept = drop_small_clusters(output, n, found, options.min_cluster_size, team);
    team.progress().finish();
    return kept;
  });
}

void check_search(const Distances& distances, std::int64_t min_pts, const Options& options) {
  check_min_pts(min_pts);
  refuse_geometry(options);
  const double origin = 0;
  check_eps_options(Points(&origin, Scalar::float64, count_rows(distances), 1, 0, 0), options);
}

/// The core distances, and on request the edges.
Hierarchy search_distances(const Distances& distances, std::int64_t min_pts, const Options& options,
                           bool with_edges) {
  check_search(distances, min_pts, options);
  return with_rows(distances, std::nullopt, [&](const auto& rows) {
    Team team(options, threads_for(rows));
    const Edges edges(rows, 0, options, team);
    Buffer<std::uint8_t> unused(rows.size());
    edges.find_cores(min_pts, unused.data());  // This refuses what is no distance.
    const auto read = [&](std::size_t row, double limit, std::vector<Neighbour>& out) {
      edges.for_each_within(row, limit, [&](std::size_t column, double distance) {
        out.push_back({static_cast<Row>(column), distance > 0 ? distance : 0});
      });
    };
    const DistanceLists lists{rows.size(), edges.grain(), read};
    team.progress().begin_stage(with_edges ? 0.25 : 0.99);
    Hierarchy tree{listed_core_distances(lists, min_pts, options, team), {}};
    team.progress().begin_stage(0.99);
    if (with_edges) tree.edges = listed_spanning_forest(lists, tree.core_distances, team);
    team.progress().finish();
    return tree;
  });
}

/// The fitted options, with what a call to predict may set for its own rows.
Options options_for_new_rows(const Options& fitted, const Options& given) {
  if (given.times.index() != fitted.times.index()) {
    refuse("times must be given if they were fitted, and only then, and be of the same kind");
  }
  if ((given.groups == nullptr) != (fitted.groups == nullptr)) {
    refuse("groups must be given if they were fitted, and only then");
  }
  Options options = fitted;
  options.weights = nullptr;
  options.groups = given.groups;
  options.threads = given.threads;
  options.progress = given.progress;
  const auto take_times = [&]<class Kind>(Kind& times) {
    if constexpr (!std::is_same_v<Kind, std::monostate>) {
      times.values = std::get<Kind>(given.times).values;
      if (fitted.border == Border::noise) times.eps = 0;  // The points must coincide.
    }
  };
  std::visit(take_times, options.times);
  return options;
}

std::string describe(BadDistances::Fault fault, std::size_t row, std::size_t column) {
  const std::string place = " in row " + std::to_string(row) + ", column " + std::to_string(column);
  switch (fault) {
    case BadDistances::Fault::not_a_number:
      return "distances has NaN" + place +
             "; give far pairs infinity, or set nan to \"noise\" to label such rows -1";
    case BadDistances::Fault::negative:
      return "distances has a negative value" + place + "; turn similarities into distances";
    case BadDistances::Fault::similarities:
      return "distances is largest on its diagonal; turn similarities into distances";
    case BadDistances::Fault::one_triangle:
      return "distances fills only one triangle; give each pair in both of its rows";
  }
  return {};
}

}  // namespace

BadDistances::BadDistances(Fault kind, std::size_t at_row, std::size_t at_column)
    : std::invalid_argument(describe(kind, at_row, at_column)),
      fault(kind),
      row(at_row),
      column(at_column) {}

std::size_t cluster_precomputed_into(Output output, const Distances& distances, double eps,
                                     std::int64_t min_pts, const Options& options) {
  return cluster_distances(output, distances, eps, min_pts, options, nullptr);
}

Result cluster_precomputed(const Distances& distances, double eps, std::int64_t min_pts,
                           const Options& options) {
  return fit_precomputed(distances, eps, min_pts, options).result;
}

PrecomputedModel fit_precomputed(const Distances& distances, double eps, std::int64_t min_pts,
                                 const Options& options) {
  const std::size_t n = count_rows(distances);
  PrecomputedModel model{eps, {std::vector<std::int64_t>(n), std::vector<std::uint8_t>(n)}, {}, {}};
  const Output output{model.result.labels.data(), model.result.core.data()};
  model.result.n_clusters = cluster_distances(output, distances, eps, min_pts, options, &model);
  return model;
}

std::vector<double> k_distances_precomputed(const Distances& distances, std::int64_t min_pts,
                                            const Options& options) {
  return search_distances(distances, min_pts, options, false).core_distances;
}

Hierarchy hierarchy_precomputed(const Distances& distances, std::int64_t min_pts,
                                const Options& options) {
  return search_distances(distances, min_pts, options, true);
}

// A hierarchy could not give the counts for distances that are not symmetric.
Sweep sweep_precomputed(const Distances& distances, const std::vector<double>& eps_values,
                        std::int64_t min_pts, const Options& options) {
  std::ranges::for_each(eps_values, check_eps);
  check_search(distances, min_pts, options);
  return sweep_by_runs(count_rows(distances), eps_values, options,
                       [&](Output output, double eps, const Options& own) {
                         return cluster_precomputed_into(output, distances, eps, min_pts, own);
                       });
}

std::vector<std::int64_t> predict_precomputed(const PrecomputedModel& model, const Options& fitted,
                                              const Distances& distances, const Options& options) {
  const std::size_t n = model.result.labels.size();
  if (model.core_clusters.size() != n || model.missing.size() != n) {
    refuse("the model's arrays must have one value for each of the ", n, " fitted rows");
  }
  count_rows(distances);
  const Options own = options_for_new_rows(fitted, options);
  return with_rows(distances, n, [&](const auto& rows) {
    Team team(own, threads_for(rows));
    rows.check_structure(team);
    std::vector<std::int64_t> labels = predict_rows(rows, model, fitted, own, team);
    team.progress().finish();
    return labels;
  });
}

}  // namespace dbscan
