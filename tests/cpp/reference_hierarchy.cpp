#include <algorithm>
#include <numeric>
#include <tuple>

#include "reference.hpp"

dbscan::Hierarchy reference::hierarchy(const Problem& problem) {
  const Matrix apart = distances(problem);
  dbscan::Hierarchy tree;
  for (std::vector<double> row : apart) {
    std::sort(row.begin(), row.end());
    tree.core_distances.push_back(row[problem.min_pts - 1]);
  }

  // Among edges of one weight, those that are shorter than their weight come first.
  std::vector<std::tuple<double, bool, std::uint32_t, std::uint32_t>> pairs;
  for (std::uint32_t b = 0; b < apart.size(); ++b) {
    for (std::uint32_t a = 0; a < b; ++a) {
      const double weight = std::max({apart[a][b], tree.core_distances[a], tree.core_distances[b]});
      pairs.emplace_back(weight, apart[a][b] == weight, a, b);
    }
  }
  std::sort(pairs.begin(), pairs.end());

  std::vector<std::size_t> component(apart.size());
  std::iota(component.begin(), component.end(), 0);
  for (const auto& [weight, is_outer, a, b] : pairs) {
    const std::size_t from = component[a];
    const std::size_t to = component[b];
    if (from == to) continue;
    std::replace(component.begin(), component.end(), from, to);
    tree.edges.push_back({a, b, weight});
  }
  std::sort(tree.edges.begin(), tree.edges.end(), [](const auto& x, const auto& y) {
    return std::tie(x.weight, x.a, x.b) < std::tie(y.weight, y.a, y.b);
  });
  return tree;
}
