#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/select.hpp>
#include <vector>

#include "hierarchy/condense.hpp"
#include "parallel/team.hpp"

namespace dbscan::detail {

/// For each cluster, the selected one that holds it, which may be itself, or `no_cluster`.
std::vector<std::uint32_t> select_clusters(const std::vector<CondensedCluster>& clusters,
                                           const SelectionRule& rule);

/// Numbers the selected clusters, and writes the labels and probabilities of the rows. `selected`
/// is what `select_clusters` gave.
void label_rows(SelectionOutput output, std::size_t rows, Exits exits,
                std::vector<CondensedCluster>& clusters, const std::vector<std::uint32_t>& selected,
                double min_eps, Team& team);

/// Writes each row's GLOSH score: one minus its level over the highest level that any row reaches
/// in or below its last cluster.
void score_outliers(double* scores, std::size_t rows, Exits exits,
                    const std::vector<CondensedCluster>& clusters, Team& team);

}  // namespace dbscan::detail
