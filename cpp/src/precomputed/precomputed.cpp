#include <dbscan/precomputed.hpp>

#include "input/checks.hpp"
#include "passes/small_clusters.hpp"
#include "precomputed/edges.hpp"
#include "precomputed/expansion.hpp"
#include "precomputed/graph_rows.hpp"
#include "precomputed/matrix_rows.hpp"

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

template <class Work>
std::size_t with_rows(const Points& matrix, const Work& work) {
  if (matrix.scalar == Scalar::float32) return work(MatrixRows<float>(matrix));
  if (matrix.scalar == Scalar::float64) return work(MatrixRows<double>(matrix));
  refuse("precomputed distances must be float32 or float64; convert them first");
}

template <class Index, class Real, class Work>
std::size_t with_rows(const Graph<Index, Real>& graph, const Work& work) {
  return work(GraphRows(graph));
}

}  // namespace

std::size_t cluster_precomputed_into(Output output, const Distances& distances, double eps,
                                     std::int64_t min_pts, const Options& options) {
  check_eps(eps);
  check_min_pts(min_pts);
  refuse_geometry(options);
  const std::size_t n = count_rows(distances);
  if (n > 0 && output.labels == nullptr) refuse("the buffer for the labels is null");
  std::vector<std::uint8_t> own_core(output.core == nullptr ? n : 0);
  std::uint8_t* core = output.core == nullptr ? own_core.data() : output.core;

  const auto cluster_rows = [&](const auto& rows) {
    constexpr std::size_t entries_per_thread = 4 * entries_per_piece;
    Team team(options, n * rows.mean_length() / entries_per_thread);
    const Edges edges(rows, eps, options, team);
    team.next_loop_ends_at(0.5);
    edges.find_cores(min_pts, core);
    const std::size_t found =
        Expansion(edges, core, options.border, team).run(output.labels, 0.5, 0.99);
    const std::size_t kept = drop_small_clusters(output, n, found, options.min_cluster_size, team);
    team.finish();
    return kept;
  };
  return std::visit([&](const auto& given) { return with_rows(given, cluster_rows); }, distances);
}

Result cluster_precomputed(const Distances& distances, double eps, std::int64_t min_pts,
                           const Options& options) {
  const std::size_t n = count_rows(distances);
  Result result{std::vector<std::int64_t>(n), std::vector<std::uint8_t>(n)};
  result.n_clusters = cluster_precomputed_into({result.labels.data(), result.core.data()},
                                               distances, eps, min_pts, options);
  return result;
}

}  // namespace dbscan
