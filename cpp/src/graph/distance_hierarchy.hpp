#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/hierarchy.hpp>
#include <functional>
#include <vector>

#include "base/ids.hpp"
#include "parallel/team.hpp"

namespace dbscan::detail {

struct Neighbour {
  Row row;
  double distance;
};

/// Precomputed distances that have been checked, whatever their layout.
struct DistanceLists {
  std::size_t rows;
  std::size_t grain;  // How many rows make a piece of work.
  /// Lists the neighbours of a row within a limit, at distances that are not negative.
  std::function<void(std::size_t row, double limit, std::vector<Neighbour>& out)> read;
};

/// For each row, the smallest eps at which the neighbours that it lists make it core.
std::vector<double> listed_core_distances(const DistanceLists& lists, std::int64_t min_pts,
                                          const Options& options, Team& team);

/// The sorted edges of a minimum spanning forest. A pair is joined if either of its rows lists it.
std::vector<Edge> listed_spanning_forest(const DistanceLists& lists,
                                         const std::vector<double>& core, Team& team);

}  // namespace dbscan::detail
