// The description of each cluster. The Python tests compare it with brute force.

#include <doctest/doctest.h>

#include <cmath>

#include "problem.hpp"
#include "refusal.hpp"

using Values = std::vector<double>;

TEST_CASE("a summary has each cluster's size, centre and box") {
  Problem problem{{9, 0, 1, 0, 0, 0, 5, 50, 4, 8, 4, 9}, 2, 1, 2};
  problem.settings.period = {10, INFINITY};
  problem.weights = {1, 2, 4, 1, 1, 1};
  problem.integer_times = {3, 1, 2, 0, 0, 0};
  problem.time_eps = 9;
  const dbscan::Result result = problem.cluster();
  const dbscan::Summary summary = dbscan::summarise(problem.points(), result.labels.data(),
                                                    result.core.data(), problem.options());
  CHECK(summary.size == Labels{3, 2});
  CHECK(summary.n_core == Labels{3, 2});
  CHECK(summary.weight == Values{7, 2});
  CHECK(summary.centre == Values{0, 0, 4, 8.5});
  CHECK(summary.low == Values{9, 0, 4, 8});
  CHECK(summary.high == Values{1, 0, 4, 9});
  CHECK(summary.extent == Values{2, 0, 0, 1});
  CHECK(summary.central_row == Labels{2, 4});
  CHECK(summary.radius == Values{1, 0.5});
  CHECK(summary.first_row == Labels{1, 4});
  CHECK(summary.last_row == Labels{0, 5});
}

TEST_CASE("a summary takes any labels below the number of rows") {
  const Problem line{{1, 2, 3}};
  const dbscan::Summary summary =
      dbscan::summarise(line.points(), Labels{1, -1, 1}.data(), nullptr);
  CHECK(summary.size == Labels{0, 2});
  CHECK(std::isnan(summary.centre[0]));
  CHECK_REFUSED(dbscan::summarise(line.points(), Labels{0, 3, 0}.data(), nullptr), "row 1 has 3");
  CHECK_REFUSED(dbscan::summarise(line.points(), nullptr, nullptr), "null");
}
