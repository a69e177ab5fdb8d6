#pragma once

#include <cstddef>
#include <vector>

#include "problem.hpp"

/// The whole contract by brute force.
namespace reference {

/// Row i holds i's distance to every row. A point that is ignored has NaN in its row and column.
using Matrix = std::vector<std::vector<double>>;

/// By the deciding formulas, in the units of eps.
std::vector<double> distances_from(const Problem& problem, std::size_t row);
Matrix distances(const Problem& problem);

/// Whether two rows are in the same group, and near enough in time.
bool may_meet(const Problem& problem, std::size_t i, std::size_t j);

/// Whether the metric takes sines or powers, whose last bits the contract leaves open.
bool is_rounded(const Problem& problem);

/// The last `guests` rows are new points to predict: they are never core and never counted.
/// A problem without coordinates is a precomputed one.
dbscan::Result cluster(const Problem& problem, const Matrix& distances, std::size_t guests = 0);

inline dbscan::Result cluster(const Problem& problem) {
  return cluster(problem, distances(problem));
}

/// Kruskal's algorithm on all pairs. Of the options, it heeds only those of the metric.
dbscan::Hierarchy hierarchy(const Problem& problem);

}  // namespace reference
