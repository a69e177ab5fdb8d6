#pragma once

#include <dbscan/cluster.hpp>

#include "dbscan/borders.hpp"

namespace dbscan::detail {

/// Makes every row noise, for the sake of those that are in no index.
void write_noise(Output output, std::size_t rows, Team& team);

/// Attaches the border points under `rule`, and writes the label and the core flag of every indexed
/// row. `candidates` has an entry for each leaf, by node.
void attach_borders(Output output, const Neighbours& neighbours, const Clusters& clusters,
                    const Buffer<BorderCandidates>& candidates, Border rule, Team& team);

}  // namespace dbscan::detail
