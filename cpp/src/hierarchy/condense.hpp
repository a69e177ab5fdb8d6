#pragma once

#include <cstdint>
#include <dbscan/select.hpp>
#include <vector>

#include "parallel/team.hpp"

namespace dbscan::detail {

/// Where each row leaves the condensed tree. `Selection` describes both arrays.
struct Exits {
  std::uint32_t* cluster;
  double* eps;
};

/// Returns the condensed tree, with nothing selected yet, and fills `exits`.
std::vector<CondensedCluster> condense(Exits exits, HierarchyView tree,
                                       std::int64_t min_cluster_size, const Options& options,
                                       Team& team);

}  // namespace dbscan::detail
