// The labels are right. CTest runs this suite once for each instruction set.

#include <doctest/doctest.h>

#include <cmath>
#include <cstdlib>
#include <numbers>
#include <random>
#include <string>

#include "audit.hpp"
#include "random_problem.hpp"

using dbscan::Metric;

TEST_SUITE_BEGIN("contract");

TEST_CASE("random problems agree with the reference") {
  const char* wanted = std::getenv("DBSCAN_TEST_PROBLEMS");
  const unsigned problems = wanted != nullptr ? std::stoul(wanted) : 300;
  for (unsigned seed = 0; seed < problems; ++seed) {
    CAPTURE(seed);
    const Problem problem = problem_from_seed(seed, seed % 50 == 49 ? 1500 : 300);
    CHECK(audit(problem) == "");
    if (seed % 5 == 0) CHECK(audit_features(as_features(problem, seed / 5)) == "");
  }
}

TEST_CASE("a pair at exactly eps are neighbours") {
  for (Problem pair :
       {Problem{{0, 0, 3, 4}, 2, 5}, Problem{{0, 0, 0, 1, 1, 1}, 3, std::numbers::sqrt3}}) {
    CHECK(pair.cluster().labels == Labels{0, 0});
    pair.eps = std::nextafter(pair.eps, 0.0);
    CHECK(pair.cluster().labels == Labels{-1, -1});
  }
}

TEST_CASE("clusters are numbered by their lowest core row") {
  CHECK(Problem{{0, 10, 11, 12, 1, 2}, 1, 1, 3}.cluster().labels == Labels{1, 0, 0, 0, 1, 1});
}

TEST_CASE("each border rule settles a point between two clusters") {
  Problem problem{{0, 1, 2, 4, 14, 23, 25, 26, 27}, 1, 10, 4};
  CHECK(problem.cluster().labels == Labels{0, 0, 0, 0, 0, 1, 1, 1, 1});
  problem.settings.border = dbscan::Border::nearest;
  CHECK(problem.cluster().labels == Labels{0, 0, 0, 0, 1, 1, 1, 1, 1});
  problem.settings.border = dbscan::Border::noise;
  CHECK(problem.cluster().labels == Labels{0, 0, 0, 0, -1, 1, 1, 1, 1});
}

TEST_CASE("geo reaches over the date line and the pole") {
  Problem problem{{0, 179.9999, 0, -179.9999, 89.9999, 0, 89.9999, 180}, 2, 30, 2};
  problem.settings.metric = Metric::geo;
  CHECK(problem.cluster().labels == Labels{0, 0, 1, 1});
}

TEST_CASE("a period wraps points from outside the box") {
  Problem problem{{0.1, 9.9, 10.2, 5}, 1, 0.5, 2};
  problem.settings.period = {10};
  CHECK(problem.cluster().labels == Labels{0, 0, 0, -1});
}

TEST_CASE("no rows give no labels") {
  const Problem problem{{}, 2};
  CHECK(problem.cluster() == dbscan::Result{});
  CHECK(dbscan::k_distances(problem.points(), 2).empty());
  CHECK(dbscan::sweep(problem.points(), {1}, 2).n_clusters == Labels{0});
}

TEST_CASE("masses of identical points") {
  constexpr std::size_t copies = 5000;
  for (const std::size_t dims : {2, 5, 12, 40}) {
    CAPTURE(dims);
    Problem problem{std::vector<double>(2 * copies * dims), dims, 1, 5};
    Labels expected(2 * copies);
    for (std::size_t row = 1; row < expected.size(); row += 2) {
      problem.values[row * dims] = 7;
      expected[row] = 1;
    }
    CHECK(problem.cluster().labels == expected);
    CHECK(dbscan::k_distances(problem.points(), 5) == std::vector<double>(2 * copies));
    problem.min_pts = copies + 1;
    CHECK(problem.cluster().n_clusters == 0);
  }
}

TEST_CASE("coordinates from 2^0 to 2^999 make no tree too deep") {
  constexpr std::size_t powers = 1000;
  for (const std::size_t dims : {2, 5, 12}) {
    CAPTURE(dims);
    // Each axis has its own series, so that halving a box splits off one point at a time.
    Problem problem{std::vector<double>(powers * dims * dims), dims, 1, 2};
    Labels expected(powers * dims, dbscan::noise);
    for (std::size_t row = 0; row < expected.size(); ++row) {
      const std::size_t axis = row / powers;
      problem.values[(row * dims) + axis] = std::ldexp(1, static_cast<int>(row % powers));
      if (row % powers < 2) expected[row] = static_cast<std::int64_t>(axis);
    }
    problem.settings.threads = 3;
    CHECK(problem.cluster().labels == expected);
  }
}

TEST_CASE("the sieve keeps wide pairs at exactly eps") {
  constexpr std::size_t pairs = 250;
  constexpr double step = 201;
  for (const std::size_t dims : {21, 250}) {
    CAPTURE(dims);
    std::mt19937 random(dims);
    Problem problem{std::vector<double>(2 * pairs * dims), dims};
    Labels expected(2 * pairs);
    for (std::size_t pair = 0; pair < pairs; ++pair) {
      double* row = &problem.values[2 * pair * dims];
      for (std::size_t axis = 0; axis < dims; ++axis) {
        row[axis] = static_cast<double>(random() % 2000);
        row[dims + axis] = row[axis] + (random() % 2 == 0 ? step : -step);
      }
      expected[2 * pair] = expected[(2 * pair) + 1] = static_cast<std::int64_t>(pair);
    }
    for (const Metric metric : {Metric::manhattan, Metric::chebyshev}) {
      problem.settings.metric = metric;
      problem.eps = metric == Metric::manhattan ? step * static_cast<double>(dims) : step;
      CHECK(problem.cluster().labels == expected);
      problem.eps = std::nextafter(problem.eps, 0.0);
      CHECK(problem.cluster().n_clusters == 0);
    }
  }
}

TEST_CASE("DBSCAN_SIMD caps the instruction set") {
  const char* variable = std::getenv("DBSCAN_SIMD");
  const std::string cap = variable != nullptr ? variable : "avx512";
  const std::string rising = "neon sse2 avx2 avx512";
  CHECK(rising.find(dbscan::instruction_set()) <= rising.find(cap));
}

TEST_SUITE_END();
