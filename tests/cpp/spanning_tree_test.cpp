// The spanning tree is the one that Kruskal's algorithm gives on all pairs, edge for edge.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <tuple>

#include "random_problem.hpp"
#include "reference.hpp"

namespace {

using Edges = std::vector<std::tuple<double, std::uint32_t, std::uint32_t>>;

Edges edges_of(const dbscan::Hierarchy& tree) {
  Edges edges;
  for (const dbscan::Edge& edge : tree.edges) edges.emplace_back(edge.weight, edge.a, edge.b);
  return edges;
}

/// Whole coordinates make many ties, and each distance has one exact value.
Problem lattice(std::size_t rows, std::size_t dims, unsigned side, std::int64_t min_pts) {
  std::mt19937 random(side);
  Problem problem{std::vector<double>(rows * dims), dims, 1, min_pts};
  for (std::size_t i = 0; i < problem.values.size(); ++i) {
    const auto clump = static_cast<double>(i / dims % 3);
    problem.values[i] = static_cast<double>(random() % side) + (clump * 2 * side);
  }
  return problem;
}

TEST_SUITE_BEGIN("contract");

TEST_CASE("ties between edges are broken in one fixed way") {
  for (const std::size_t dims : {2, 5, 40}) {
    for (const unsigned side : {2, 12, 1000}) {
      for (const std::int64_t min_pts : {1, 6, 140}) {
        Problem problem = lattice(450, dims, side, min_pts);
        problem.settings.metric =
            side == 12 ? dbscan::Metric::manhattan : dbscan::Metric::euclidean;
        CAPTURE(problem);
        const auto tree = dbscan::hierarchy(problem.points(), min_pts, problem.options());
        CHECK(edges_of(tree) == edges_of(reference::hierarchy(problem)));
      }
    }
  }
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("threads");

TEST_CASE("the spanning tree does not depend on the thread count") {
  for (Problem problem : {clumps(20'000, 2), lattice(20'000, 2, 40, 5), clumps(2'000, 40)}) {
    CAPTURE(problem);
    problem.settings.threads = 1;
    const Edges alone = edges_of(dbscan::hierarchy(problem.points(), 5, problem.options()));
    CHECK(alone.size() == problem.rows() - 1);
    CHECK(std::is_sorted(alone.begin(), alone.end()));
    problem.settings.threads = 4;
    CHECK(edges_of(dbscan::hierarchy(problem.points(), 5, problem.options())) == alone);
  }
}

TEST_SUITE_END();

}  // namespace
