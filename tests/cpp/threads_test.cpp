// Threads, progress and cancelling.

#include <doctest/doctest.h>

#include <algorithm>
#include <future>
#include <numeric>
#include <random>
#include <stdexcept>
#include <thread>

#include "random_problem.hpp"
#include "table/usable_rows.hpp"
#include "tree/columns.hpp"

namespace {

unsigned more_than_cores() { return (2 * std::thread::hardware_concurrency()) + 3; }

/// Large enough for the engine to start threads, on each of its routes.
std::vector<Problem> large_problems() {
  return {clumps(30'000, 2), clumps(10'000, 6), clumps(3'000, 48)};
}

struct Coordinates final : dbscan::detail::SplitCoordinates {
  explicit Coordinates(const dbscan::Points& given) : points(given) {}
  [[nodiscard]] std::size_t dims() const override { return points.columns; }
  void read(std::span<const dbscan::detail::Row> rows, double* out,
            std::size_t stride) const override {
    dbscan::detail::read_rows(points, rows, out, stride);
  }

  dbscan::Points points;
};

}  // namespace

TEST_SUITE_BEGIN("threads");

TEST_CASE("no result depends on the thread count") {
  for (Problem& problem : large_problems()) {
    const auto solve = [&](unsigned threads) {
      problem.settings.threads = threads;
      const dbscan::Options options = problem.options();
      Problem nearest = problem;
      nearest.settings.border = dbscan::Border::nearest;
      nearest.settings.min_cluster_size = 10;
      const auto sweep =
          dbscan::sweep(problem.points(), {problem.eps / 2, problem.eps}, 5, options);
      return std::tuple(problem.cluster(), nearest.cluster(), sweep.n_clusters, sweep.n_noise,
                        dbscan::k_distances(problem.points(), 5, options));
    };
    INFO(problem);
    const auto alone = solve(1);
    CHECK(std::get<0>(alone).n_clusters > 1);
    CHECK(solve(more_than_cores()) == alone);
  }
}

TEST_CASE("a shuffled chain is one cluster whose ends are border") {
  Problem chain{std::vector<double>(100'000), 1, 1, 3};
  std::iota(chain.values.begin(), chain.values.end(), 0);
  std::shuffle(chain.values.begin(), chain.values.end(), std::mt19937(chain.rows()));
  chain.settings.threads = more_than_cores();
  const dbscan::Result result = chain.cluster();
  CHECK(result.labels == Labels(chain.rows(), 0));
  CHECK(std::count(result.core.begin(), result.core.end(), 0) == 2);
}

TEST_CASE("calls and predictions run concurrently") {
  for (const Problem& problem : large_problems()) {
    const dbscan::Result expected = problem.cluster();
    const dbscan::Predictor predictor(problem.points(), problem.eps, problem.min_pts,
                                      expected.labels.data(), expected.core.data());
    std::vector<std::future<bool>> calls(3);
    for (auto& call : calls) {
      call = std::async(std::launch::async, [&] {
        return predictor.predict(problem.points()) == expected.labels &&
               problem.cluster() == expected;
      });
    }
    for (auto& call : calls) CHECK(call.get());
  }
}

TEST_CASE("progress rises to 1, on the calling thread") {
  Problem problem = clumps(300'000, 3);
  std::vector<double> fractions;
  problem.settings.threads = more_than_cores();
  problem.settings.progress = [&, caller = std::this_thread::get_id()](double fraction) {
    CHECK(std::this_thread::get_id() == caller);
    fractions.push_back(fraction);
    return true;
  };
  CHECK(problem.cluster().n_clusters > 1);
  REQUIRE(!fractions.empty());
  CHECK(std::is_sorted(fractions.begin(), fractions.end()));
  CHECK(fractions.front() >= 0);
  CHECK(fractions.back() == 1);
}

TEST_CASE("a callback stops every kind of call, and is not called again") {
  for (Problem& problem : large_problems()) {
    const dbscan::Result fitted = problem.cluster();
    const dbscan::Points points = problem.points();
    const dbscan::Predictor predictor(points, problem.eps, 5, fitted.labels.data(),
                                      fitted.core.data());
    dbscan::Options options;
    options.threads = more_than_cores();
    int calls = 0;
    options.progress = [&](double) { return ++calls < 0; };
    CHECK_THROWS_AS(dbscan::cluster(points, problem.eps, 5, options), dbscan::Cancelled);
    CHECK_THROWS_AS(dbscan::k_distances(points, 5, options), dbscan::Cancelled);
    CHECK_THROWS_AS(dbscan::sweep(points, {problem.eps}, 5, options), dbscan::Cancelled);
    CHECK_THROWS_AS((void)predictor.predict(points, options), dbscan::Cancelled);
    CHECK(calls == 4);
    options.progress = [](double) -> bool { throw std::range_error("mine"); };
    CHECK_THROWS_WITH_AS(dbscan::cluster(points, problem.eps, 5, options), "mine",
                         std::range_error);
  }
}

TEST_CASE("rows that change after the tree is built are refused") {
  using namespace dbscan::detail;
  for (Problem& problem : large_problems()) {
    const dbscan::Options options = problem.options();
    Team team(options, 3);
    const Coordinates coordinates(problem.points());
    const Tree tree(usable_rows({problem.points(), {}}, dbscan::Nan::raise, team), coordinates,
                    nullptr, team);
    const auto store = [&] {
      const auto read = [&](std::span<const Row> rows, double* out) {
        coordinates.read(rows, out, problem.dims);
      };
      Columns<double>(tree, problem.dims, team, read).check_fit(tree);
    };
    CHECK_NOTHROW(store());
    std::fill_n(&problem.values[tree.row(tree.size() - 1) * problem.dims], problem.dims, -9999);
    CHECK_THROWS_AS(store(), std::invalid_argument);
  }
}

TEST_SUITE_END();
