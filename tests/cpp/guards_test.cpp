// Bad input is refused, by the name of its cause.

#include <cmath>
#include <limits>

#include "random_problem.hpp"
#include "refusal.hpp"

using dbscan::Metric;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

struct Valid {
  Problem problem = clumps(20, 2);
  dbscan::Options& settings = problem.settings;
};

}  // namespace

TEST_CASE_FIXTURE(Valid, "eps and min_pts") {
  for (const double eps : {0.0, -1.0, infinity, not_a_number}) {
    CHECK_REFUSED(dbscan::cluster(problem.points(), eps, 2), "eps");
    CHECK_REFUSED(dbscan::sweep(problem.points(), {1, eps}, 2), "eps");
  }
  for (const int min_pts : {0, -3}) {
    CHECK_REFUSED(dbscan::cluster(problem.points(), 1, min_pts), "min_pts");
    CHECK_REFUSED(dbscan::k_distances(problem.points(), min_pts), "min_pts");
  }
  constexpr auto most = std::numeric_limits<std::int64_t>::max();
  CHECK(dbscan::cluster(problem.points(), 1, most).n_clusters == 0);
  CHECK(dbscan::k_distances(problem.points(), most) == std::vector(20, infinity));
}

TEST_CASE_FIXTURE(Valid, "shapes and null pointers") {
  const double* values = problem.values.data();
  CHECK_REFUSED(dbscan::cluster(values, 3, 0, 1, 2), "column");
  CHECK_REFUSED(dbscan::cluster(values, dbscan::max_rows + 1, 1, 1, 2), "rows");
  CHECK_REFUSED(dbscan::cluster(static_cast<const float*>(nullptr), 3, 2, 1, 2), "null");
  CHECK_REFUSED(dbscan::cluster_into({}, problem.points(), 1, 2), "null");
  CHECK_REFUSED(dbscan::Predictor(problem.points(), 1, 2, nullptr, nullptr), "null");
}

TEST_CASE("the first value that is not finite, whichever thread meets it") {
  for (const std::size_t dims : {2, 6, 40}) {
    Problem problem = clumps(20'000, dims);
    problem.settings.threads = 5;
    for (std::size_t row = 7'777; row < problem.rows(); row += 100)
      problem.values[row * dims] = -infinity;
    CHECK_REFUSED(problem.cluster(), "row 7777");
  }
}

TEST_CASE_FIXTURE(Valid, "weights and times that are not finite") {
  for (auto* values : {&problem.weights, &problem.real_times}) {
    values->assign(problem.rows(), 1);
    problem.time_eps = 1;
    (*values)[7] = not_a_number;
    CHECK_REFUSED(problem.cluster(), "row 7");
    values->clear();
  }
  dbscan::Options options;
  for (const double time_eps : {-1.0, not_a_number}) {
    options.times = dbscan::RealTimes{problem.values.data(), time_eps};
    CHECK_REFUSED(dbscan::cluster(problem.points(), 1, 2, options), "time");
  }
}

TEST_CASE("integers that a double would round") {
  const std::vector<std::int64_t> values = {0, (std::int64_t{1} << 53) + 1};
  CHECK_REFUSED(dbscan::cluster({values.data(), dbscan::Scalar::int64, 2, 1, 8, 8}, 1, 2), "row 1");
}

TEST_CASE_FIXTURE(Valid, "Minkowski's power") {
  settings.metric = Metric::minkowski;
  for (const double p : {0.5, -infinity, not_a_number}) {
    settings.p = p;
    CHECK_REFUSED(problem.cluster(), "p ");
  }
}

TEST_CASE_FIXTURE(Valid, "periods") {
  for (const std::vector<double>& period : {std::vector{0.0}, {-1}, {not_a_number}, {1, 2, 3}}) {
    settings.period = period;
    CHECK_REFUSED(problem.cluster(), "period");
  }
  settings.period = {1};
  for (const Metric metric : {Metric::cosine, Metric::geo, Metric::haversine}) {
    settings.metric = metric;
    CHECK_REFUSED(problem.cluster(), "period");
  }
}

TEST_CASE("places that are not on the globe") {
  CHECK_REFUSED((Problem{{120, 50}, 2, 1, 2, {.metric = Metric::geo}}.cluster()), "swapped");
  CHECK_REFUSED((Problem{{50, 170}, 2, 1, 2, {.metric = Metric::haversine}}.cluster()), "degrees");
  CHECK_REFUSED((Problem{{1, 2, 3, 4}, 4, 1, 2, {.metric = Metric::geo}}.cluster()), "columns");
}

TEST_CASE_FIXTURE(Valid, "options that have no meaning for k_distances and sweep") {
  const char* name = "";
  SUBCASE("negative weights") { name = "weights", problem.weights.assign(20, -1); }
  SUBCASE("border") { name = "border", settings.border = dbscan::Border::noise; }
  SUBCASE("min_cluster_size") { name = "min_cluster_size", settings.min_cluster_size = 2; }
  CHECK_REFUSED(dbscan::k_distances(problem.points(), 2, problem.options()), name);
  CHECK_REFUSED(dbscan::sweep(problem.points(), {1}, 2, problem.options()), name);
}

TEST_CASE_FIXTURE(Valid, "new points that do not match the fitted ones") {
  const char* name = "";
  SUBCASE("times") { name = "times", problem.integer_times.resize(20), problem.time_eps = 1; }
  SUBCASE("groups") { name = "groups", problem.groups.resize(20); }
  const dbscan::Result fitted = problem.cluster();
  const dbscan::Predictor predictor(problem.points(), problem.eps, problem.min_pts,
                                    fitted.labels.data(), fitted.core.data(), problem.options());
  CHECK_REFUSED(predictor.predict(problem.points()), name);
  CHECK_REFUSED(predictor.predict({problem.values.data(), 5, 3}, problem.options()), "columns");
}
