#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/cluster.hpp>
#include <dbscan/hierarchy.hpp>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <limits>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace dbscan {

/// A read-only view of a hierarchy. It owns nothing.
struct HierarchyView {
  HierarchyView(const double* distances, std::size_t n, const Edge* sorted_edges, std::size_t count)
      : core_distances(distances), rows(n), edges(sorted_edges), edge_count(count) {}

  // NOLINTNEXTLINE(google-explicit-constructor): a hierarchy converts as a string does to its view.
  HierarchyView(const Hierarchy& tree)
      : HierarchyView(tree.core_distances.data(), tree.core_distances.size(), tree.edges.data(),
                      tree.edges.size()) {}

  const double* core_distances;
  std::size_t rows;
  const Edge* edges;
  std::size_t edge_count;
};

/// What `cluster` gives at `eps` with `Border::noise`. From `options` it reads `threads` and
/// `progress`.
Result cut(HierarchyView tree, double eps, const Options& options = {});

/// A row of SciPy's linkage matrix. Merge i makes the node `rows + i`, and lower nodes are rows.
struct Merge {
  double left;
  double right;
  double eps;
  double rows;
};

/// The hierarchy as `rows - 1` merges of two. Parts that never join are merged at infinity.
std::vector<Merge> linkage(HierarchyView tree);

enum class Method : std::uint8_t {
  eom,   ///< Excess of mass: a cluster is taken if it is as stable as the best of its descendants.
  leaf,  ///< The clusters that never split are taken.
};

/// How HDBSCAN chooses among the clusters of the condensed tree.
struct SelectionRule {
  Method method = Method::eom;
  /// A cluster that was born below this eps gives way to its first ancestor that was born above it.
  double min_eps = 0;
  /// `Method::eom` passes over larger clusters, though `min_eps` can still lead to one.
  double max_cluster_size = std::numeric_limits<double>::infinity();
  /// Whether a root may be taken. It then labels only the rows that stay until its end, or until
  /// `min_eps` if that is set.
  bool allow_single_cluster = false;
};

/// Stands for a cluster of the condensed tree where there is none.
inline constexpr std::uint32_t no_cluster = UINT32_MAX;

/// A cluster of the condensed tree. It is born when its parent splits, loses rows as eps falls, and
/// ends when it splits too or has no part left that is large enough.
struct CondensedCluster {
  std::uint32_t parent = no_cluster;  ///< It comes earlier in the tree. Each group has one root.
  double birth_eps = std::numeric_limits<double>::infinity();
  double end_eps = 0;
  double size = 0;       ///< Its rows at birth, or their weight.
  double stability = 0;  ///< The sum over its rows of 1 / eps at leaving, less 1 / `birth_eps`.
  std::int64_t label = noise;  ///< That of the selected cluster which it is, or lies in.
  bool selected = false;
};

/// HDBSCAN's result. All but `tree` and `n_clusters` have one value a row.
struct Selection {
  /// Clusters are numbered from 0, in the order of their lowest row.
  std::vector<std::int64_t> labels;
  /// From 0 for noise to 1 for a row that stays in its cluster until the end.
  std::vector<double> probabilities;
  /// GLOSH: from 0 at a peak of density to 1 for a row that is far sparser than its nearest peak.
  std::vector<double> outlier_scores;
  /// The last cluster of `tree` that holds the row, or `no_cluster`.
  std::vector<std::uint32_t> last_cluster;
  /// The eps below which the row is in no cluster of `tree`.
  std::vector<double> exit_eps;
  std::vector<CondensedCluster> tree;
  std::size_t n_clusters = 0;
};

/// Chooses clusters of at least `min_cluster_size` rows, each at its own eps. All edges of one
/// weight are removed together, so nothing but the numbering depends on the order of the rows.
///
/// From `options` it reads `threads`, `progress`, and the `weights` and `groups` that the hierarchy
/// was built with. It throws what `cluster` throws.
Selection select(HierarchyView tree, std::int64_t min_cluster_size, const SelectionRule& rule = {},
                 const Options& options = {});

/// The caller's own buffers, each with room for one value a row. All but `labels` may be null.
struct SelectionOutput {
  std::int64_t* labels = nullptr;
  double* probabilities = nullptr;
  double* outlier_scores = nullptr;
  std::uint32_t* last_cluster = nullptr;
  double* exit_eps = nullptr;
};

/// The same, into the caller's buffers. Returns the condensed tree.
std::vector<CondensedCluster> select_into(SelectionOutput output, HierarchyView tree,
                                          std::int64_t min_cluster_size,
                                          const SelectionRule& rule = {},
                                          const Options& options = {});

/// HDBSCAN in one call: `hierarchy`, and then `select`.
Selection hdbscan(const Points& points, std::int64_t min_cluster_size, std::int64_t min_pts,
                  const SelectionRule& rule = {}, const Options& options = {});

}  // namespace dbscan

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
