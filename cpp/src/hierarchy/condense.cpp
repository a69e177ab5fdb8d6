#include "hierarchy/condense.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "base/prefetch.hpp"
#include "hierarchy/children.hpp"
#include "hierarchy/parts.hpp"

namespace dbscan::detail {
namespace {

constexpr std::size_t grain = 1U << 14U;

/// Turns the binary tree into the one in which all edges of one weight are removed together, and
/// returns each node's cluster.
///
/// A node that formed at the same eps as its parent never existed apart, so it is merged into the
/// parent. If that leaves a node with one child, there was no split, and the child carries it on.
std::vector<std::uint32_t> resolve_ties(const std::vector<Parts::Node>& nodes,
                                        std::vector<CondensedCluster>& clusters) {
  std::vector<std::uint32_t> merged_into(nodes.size());
  std::vector<std::uint32_t> child_count(nodes.size());
  for (auto i = static_cast<std::uint32_t>(nodes.size()); i-- > 0;) {
    const std::uint32_t parent = nodes[i].parent;
    const bool tied = parent != no_cluster && nodes[parent].end_eps == nodes[i].end_eps;
    merged_into[i] = tied ? merged_into[parent] : i;
    if (parent != no_cluster && !tied) ++child_count[merged_into[parent]];
  }

  std::vector<std::uint32_t> cluster_of(nodes.size());
  clusters.reserve(nodes.size());
  for (auto i = static_cast<std::uint32_t>(nodes.size()); i-- > 0;) {
    const std::uint32_t parent = nodes[i].parent;
    if (parent != no_cluster && (merged_into[i] != i || child_count[merged_into[parent]] == 1)) {
      cluster_of[i] = cluster_of[parent];
      clusters[cluster_of[i]].end_eps = std::min(clusters[cluster_of[i]].end_eps, nodes[i].end_eps);
    } else {
      cluster_of[i] = static_cast<std::uint32_t>(clusters.size());
      clusters.push_back({.parent = parent != no_cluster ? cluster_of[parent] : no_cluster,
                          .birth_eps = parent != no_cluster ? nodes[parent].end_eps : HUGE_VAL,
                          .end_eps = nodes[i].end_eps});
    }
  }
  return cluster_of;
}

/// Moves the departures from nodes to clusters, and writes the exit of every row.
void find_exits(Exits exits, std::size_t rows, Parts& parts,
                const std::vector<std::uint32_t>& cluster_of,
                const std::vector<CondensedCluster>& clusters, Team& team) {
  const std::span<Departure> departures = parts.departures();
  team.for_each(departures.size(), grain, [&](std::size_t i) {
    Departure& departure = departures[i];
    departure.cluster = cluster_of[departure.cluster];
    // Rows that leave at the very eps of a split leave the parent.
    const CondensedCluster& cluster = clusters[departure.cluster];
    if (departure.eps == cluster.birth_eps && cluster.parent != no_cluster)
      departure.cluster = cluster.parent;
  });
  parts.index_departures(team);
  // Each piece first asks for the departures of all its rows, and reads them once they have come.
  team.for_ranges(rows, 2048, [&](std::size_t first, std::size_t last) {
    for (std::size_t row = first; row < last; ++row) {
      const std::uint32_t index = exits.cluster[row] = parts.departure_of(static_cast<Row>(row));
      if (index != no_point) prefetch(&departures[index]);
    }
    for (std::size_t row = first; row < last; ++row) {
      const std::uint32_t index = exits.cluster[row];
      exits.cluster[row] = index != no_point ? departures[index].cluster : no_cluster;
      exits.eps[row] = index != no_point ? departures[index].eps : HUGE_VAL;
    }
  });
}

/// A departure for each row, in an order that does not depend on that of the rows.
std::vector<Departure> departures_by_row(Exits exits, std::size_t rows, const double* weights) {
  std::vector<Departure> departures;
  departures.reserve(rows);
  for (Row row = 0; row < rows; ++row) {
    const double weight = weights != nullptr ? weights[row] : 1;
    if (exits.cluster[row] != no_cluster && weight > 0)
      departures.push_back({exits.eps[row], weight, exits.cluster[row], row});
  }
  std::ranges::sort(departures, [](const Departure& a, const Departure& b) {
    return std::tie(a.eps, a.size) < std::tie(b.eps, b.size);
  });
  return departures;
}

/// Counts rows of this total size that leave the cluster at `eps`.
void add_rows(CondensedCluster& cluster, double size, double eps) {
  cluster.size += size;
  // This is 1 / eps - 1 / birth_eps, in a form that never subtracts one infinity from another.
  if (size > 0 && eps < cluster.birth_eps)
    cluster.stability += size * ((1 - (eps / cluster.birth_eps)) / eps);
}

/// Finds the sizes and stabilities. The departures must be sorted by eps. All that leave a cluster
/// at one eps make one term of its sum, so it does not matter how they were split into parts.
void measure(std::vector<CondensedCluster>& clusters, std::span<const Departure> departures) {
  struct Term {
    double eps = 0;
    double size = 0;
  };
  std::vector<Term> terms(clusters.size());
  for (std::size_t i = 0; i < departures.size(); ++i) {
    const std::uint32_t ahead = departures[std::min(i + 16, departures.size() - 1)].cluster;
    prefetch(&terms[ahead]);
    prefetch(&clusters[ahead].size);
    const Departure& departure = departures[i];
    Term& term = terms[departure.cluster];
    if (term.eps != departure.eps) {
      add_rows(clusters[departure.cluster], term.size, term.eps);
      term = {departure.eps, 0};
    }
    term.size += departure.size;
  }
  Children children(clusters);
  for (std::size_t i = clusters.size(); i-- > 0;) {
    add_rows(clusters[i], terms[i].size, terms[i].eps);
    const double size = children.sum(i, [&](std::uint32_t child) { return clusters[child].size; });
    add_rows(clusters[i], size, clusters[i].end_eps);
  }
}

}  // namespace

std::vector<CondensedCluster> condense(Exits exits, HierarchyView tree,
                                       std::int64_t min_cluster_size, const Options& options,
                                       Team& team) {
  Parts parts(tree, min_cluster_size, options, team);
  std::vector<CondensedCluster> clusters;
  const std::vector<std::uint32_t> cluster_of = resolve_ties(parts.nodes(), clusters);
  find_exits(exits, tree.rows, parts, cluster_of, clusters, team);
  if (options.weights != nullptr || min_cluster_size == 1) {
    measure(clusters, departures_by_row(exits, tree.rows, options.weights));
  } else {
    measure(clusters, parts.departures());
  }
  return clusters;
}

}  // namespace dbscan::detail
