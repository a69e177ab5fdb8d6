#include "reference.hpp"

#include <algorithm>
#include <cmath>

namespace reference {
namespace {

using dbscan::Border;
using dbscan::noise;
using Rows = std::vector<std::size_t>;
__extension__ using Wide = __int128;

double time_between(const Problem& problem, std::size_t i, std::size_t j) {
  if (!problem.real_times.empty()) return problem.real_times[i] - problem.real_times[j];
  if (problem.integer_times.empty()) return 0;
  return static_cast<double>(Wide{problem.integer_times[i]} - problem.integer_times[j]);
}

bool lists(const Problem& problem, const Matrix& apart, std::size_t i, std::size_t j) {
  return apart[i][j] <= problem.eps && may_meet(problem, i, j);
}

/// The sum is exact, as the tests' weights are multiples of 2^-60 and at most 2^53.
bool is_core(const Problem& problem, const Rows& neighbours) {
  Wide sum = 0;
  for (const std::size_t row : neighbours) {
    sum += static_cast<Wide>(0x1p60 * (problem.weights.empty() ? 1 : problem.weights[row]));
  }
  return static_cast<double>(sum) / 0x1p60 >= static_cast<double>(problem.min_pts);
}

void expand(const std::vector<Rows>& neighbours, dbscan::Result& result) {
  for (std::size_t seed = 0; seed < neighbours.size(); ++seed) {
    if (result.core[seed] == 0 || result.labels[seed] != noise) continue;
    result.labels[seed] = static_cast<std::int64_t>(result.n_clusters++);
    Rows queue = {seed};
    for (std::size_t next = 0; next < queue.size(); ++next) {
      for (const std::size_t row : neighbours[queue[next]]) {
        if (result.core[row] == 0 || result.labels[row] != noise) continue;
        result.labels[row] = result.labels[seed];
        queue.push_back(row);
      }
    }
  }
}

std::int64_t border_label(const Problem& problem, const Matrix& apart, const dbscan::Result& result,
                          std::size_t row, bool is_guest) {
  const Border border = problem.settings.border;
  Rows cores;
  for (std::size_t core = 0; core < apart.size(); ++core) {
    if (result.core[core] == 0 || !lists(problem, apart, core, row)) continue;
    const bool coincides = apart[core][row] == 0 && time_between(problem, core, row) == 0;
    if (border != Border::noise || (is_guest && coincides)) cores.push_back(core);
  }
  const auto preferred = [&](std::size_t a, std::size_t b) {
    if (border == Border::nearest) {
      if (apart[a][row] != apart[b][row]) return apart[a][row] < apart[b][row];
      if (!problem.values.empty()) {
        for (std::size_t axis = 0; axis < problem.dims; ++axis) {
          const double x = problem.row(a)[axis];
          const double y = problem.row(b)[axis];
          if (x != y) return x < y;
        }
        if (time_between(problem, a, b) != 0) return time_between(problem, a, b) < 0;
      }
    }
    return result.labels[a] < result.labels[b];
  };
  return cores.empty() ? noise
                       : result.labels[*std::min_element(cores.begin(), cores.end(), preferred)];
}

void drop_small_clusters(std::size_t min_size, std::size_t hosts, dbscan::Result& result) {
  Labels renumbered(result.n_clusters, noise);
  result.n_clusters = 0;
  for (std::size_t label = 0; label < renumbered.size(); ++label) {
    const std::size_t size = std::count(result.labels.data(), result.labels.data() + hosts, label);
    if (size >= min_size) renumbered[label] = static_cast<std::int64_t>(result.n_clusters++);
  }
  for (std::size_t row = 0; row < result.labels.size(); ++row) {
    if (result.labels[row] != noise) result.labels[row] = renumbered[result.labels[row]];
    if (result.labels[row] == noise) result.core[row] = 0;
  }
}

}  // namespace

bool may_meet(const Problem& problem, std::size_t i, std::size_t j) {
  return std::abs(time_between(problem, i, j)) <= static_cast<double>(problem.time_eps) &&
         (problem.groups.empty() || problem.groups[i] == problem.groups[j]);
}

dbscan::Result cluster(const Problem& problem, const Matrix& distances, std::size_t guests) {
  const std::size_t rows = distances.size();
  const std::size_t hosts = rows - guests;
  dbscan::Result result{Labels(rows, noise), std::vector<std::uint8_t>(rows)};
  std::vector<Rows> neighbours(hosts);
  for (std::size_t i = 0; i < hosts; ++i) {
    for (std::size_t j = 0; j < hosts; ++j) {
      if (lists(problem, distances, i, j)) neighbours[i].push_back(j);
    }
    result.core[i] = is_core(problem, neighbours[i]) ? 1 : 0;
  }
  expand(neighbours, result);
  for (std::size_t row = 0; row < rows; ++row) {
    if (result.core[row] != 0) continue;
    result.labels[row] = border_label(problem, distances, result, row, row >= hosts);
  }
  drop_small_clusters(problem.settings.min_cluster_size, hosts, result);
  return result;
}

}  // namespace reference
