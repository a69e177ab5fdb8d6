#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "random_problem.hpp"
#include "reference.hpp"
#include "refusal.hpp"

using dbscan::cluster_precomputed;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class Index = std::int32_t, class Real = double>
struct Sparse {
  std::vector<Index> starts = {0};
  std::vector<Index> columns;
  std::vector<Real> distances;

  [[nodiscard]] dbscan::Graph<Index, Real> graph() const {
    return {starts.data(), columns.data(), distances.data(), starts.size() - 1, columns.size()};
  }
};

/// Lopsided distances of a few values, so that many tie, with a few a row that are at most 1.
/// If `mutual`, both directions of a pair are on the same side of 1.
reference::Matrix random_distances(std::size_t rows, bool mutual, std::mt19937& random) {
  reference::Matrix apart(rows, reference::Matrix::value_type(rows));
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < rows; ++j) {
      bool near = i == j ? random() % 8 != 0 : random() % rows < (i % 7 == j % 7 ? 16 : 1);
      if (mutual && j < i) near = apart[j][i] <= 1;
      apart[i][j] =
          near ? static_cast<double>(random() % 5) / 4 : 1.25 + static_cast<double>(j % 2);
    }
  }
  return apart;
}

template <class Real>
void check_matrix(const Problem& problem, const reference::Matrix& apart,
                  const dbscan::Result& expected) {
  const std::size_t rows = apart.size();
  std::vector<Real> by_rows;
  std::vector<Real> by_columns;
  for (std::size_t i = 0; i < rows * rows; ++i) {
    by_rows.push_back(static_cast<Real>(apart[i / rows][i % rows]));
    by_columns.push_back(static_cast<Real>(apart[i % rows][i / rows]));
  }
  dbscan::Points transposed(by_columns.data(), rows, rows);
  std::swap(transposed.row_stride, transposed.column_stride);
  for (const auto& matrix : {dbscan::Points(by_rows.data(), rows, rows), transposed}) {
    CHECK(cluster_precomputed(matrix, 1, problem.min_pts, problem.options()) == expected);
  }
}

/// Stores the rows backwards, without the farthest entries or a diagonal of 0.
template <class Index, class Real>
void check_graph(const Problem& problem, const reference::Matrix& apart,
                 const dbscan::Result& expected) {
  Sparse<Index, Real> sparse;
  for (std::size_t i = 0; i < apart.size(); ++i) {
    for (std::size_t j = apart.size(); j-- > 0;) {
      if (i == j ? apart[i][j] == 0 : apart[i][j] > 2) continue;
      sparse.columns.push_back(static_cast<Index>(j));
      sparse.distances.push_back(static_cast<Real>(apart[i][j]));
    }
    sparse.starts.push_back(static_cast<Index>(sparse.columns.size()));
  }
  CHECK(cluster_precomputed(sparse.graph(), 1, problem.min_pts, problem.options()) == expected);
}

}  // namespace

TEST_CASE("precomputed: random distances and options agree with the reference") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    Problem problem = problem_from_seed(seed, 200);
    std::mt19937 random(seed);
    if (problem.rows() == 2 || problem.rows() == 3) continue;  // These can look like a triangle.
    const reference::Matrix given = random_distances(problem.rows(), seed % 2 == 0, random);
    reference::Matrix apart = given;
    for (const auto* values : {&problem.weights, &problem.real_times}) {
      for (std::size_t row = 0; row < values->size(); ++row) {
        if (std::isfinite((*values)[row])) continue;
        for (std::size_t i = 0; i < apart.size(); ++i) apart[row][i] = apart[i][row] = not_a_number;
      }
    }
    problem.values.clear();
    problem.eps = 1;
    problem.min_pts = 1 + (seed % 5);
    problem.settings.metric = dbscan::Metric::euclidean;
    problem.settings.p = 2;
    problem.settings.period.clear();
    INFO("seed ", seed, ": ", problem);
    const dbscan::Result expected = reference::cluster(problem, apart);
    check_matrix<float>(problem, given, expected);
    check_matrix<double>(problem, given, expected);
    check_graph<std::int32_t, float>(problem, given, expected);
    check_graph<std::int64_t, double>(problem, given, expected);
  }
}

TEST_CASE("precomputed: a row may be empty, and a stored zero is a neighbour") {
  Sparse<> sparse{{0, 0, 1, 3, 4}, {2, 1, 3, 2}, {0.5, 0.5, 0.5, 0.5}};
  CHECK(cluster_precomputed(sparse.graph(), 1, 2).labels == Labels{-1, 0, 0, 0});
  sparse.distances = {0, 0, 2, 2};
  CHECK(cluster_precomputed(sparse.graph(), 1, 2).labels == Labels{-1, 0, 0, -1});
  CHECK(cluster_precomputed(Sparse<>{}.graph(), 1, 2) == dbscan::Result{});
}

TEST_CASE("precomputed: float32 distances are compared with eps without rounding it") {
  const std::vector<float> values(std::size_t{70} * 70, 0.1F);
  const dbscan::Points matrix(values.data(), 70, 70);
  CHECK(cluster_precomputed(matrix, 0.1, 1).n_clusters == 0);
  CHECK(cluster_precomputed(matrix, 0.1F, 70).n_clusters == 1);
  CHECK(cluster_precomputed(matrix, 1e300, 70).n_clusters == 1);
}

TEST_CASE("precomputed: distances that are not finite") {
  constexpr double x = not_a_number;
  std::vector<double> values = {0, x, 1, 1,  //
                                x, 0, x, x,  //
                                1, x, 0, 1,  //
                                1, x, 1, 0};
  const dbscan::Points matrix(values.data(), 4, 4);
  dbscan::Options options;
  CHECK_REFUSED(cluster_precomputed(matrix, 1, 1), "row 0");
  options.nan = dbscan::Nan::noise;
  CHECK(cluster_precomputed(matrix, 1, 1, options).labels == Labels{0, -1, 0, 0});
  values[14] = infinity;
  CHECK(cluster_precomputed(matrix, 1, 1, options).labels == Labels{0, -1, 0, 0});
  values[14] = x;
  CHECK(cluster_precomputed(matrix, 1, 1, options).labels == Labels{0, -1, 0, -1});
  CHECK(cluster_precomputed(matrix, 1, 3, options).n_clusters == 0);
  values[2] = -1;
  CHECK_REFUSED(cluster_precomputed(matrix, 1, 1, options), "negative");
}

TEST_CASE("precomputed: infinity is far, and rounding below zero is zero") {
  const std::vector<double> values = {-2.4e-7,  -1e-7,    infinity,  //
                                      -1e-7,    0,        infinity,  //
                                      infinity, infinity, 1e-7};
  CHECK(cluster_precomputed(dbscan::Points(values.data(), 3, 3), 1e300, 2).labels ==
        Labels{0, 0, -1});
}

TEST_CASE("precomputed: similarities and triangles are refused") {
  const auto cluster = [](const std::vector<double>& values) {
    return cluster_precomputed(dbscan::Points(values.data(), 3, 3), 1, 2);
  };
  CHECK_REFUSED(cluster({1, 0.9, 0, 0.9, 1, 0.1, 0, 0.1, 1}), "similarities");
  for (const double x : {0.0, infinity, not_a_number}) {
    CHECK_REFUSED(cluster({0, 5, 6, x, 0, 7, x, x, 0}), "triangle");
    CHECK_REFUSED(cluster({0, x, x, 5, 0, x, 6, 7, 0}), "triangle");
  }
  CHECK_REFUSED(cluster_precomputed(Sparse<>{{0, 1, 1}, {1}, {0}}.graph(), 1, 2), "triangle");
}

TEST_CASE("precomputed: predicting gives each fitted row of symmetric distances its label") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Problem problem = problem_from_seed(seed, 200);
    std::mt19937 random(seed);
    const std::size_t rows = problem.rows();
    const reference::Matrix apart = random_distances(rows, true, random);
    std::vector<double> values(rows * rows);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        values[(i * rows) + j] = values[(j * rows) + i] = std::max(apart[i][j], 0.25);
      }
    }
    dbscan::Options options = problem.options();
    options.metric = dbscan::Metric::euclidean;
    options.p = 2;
    options.period.clear();
    options.weights = nullptr;
    INFO("seed ", seed, ": ", problem);
    const dbscan::Points matrix(values.data(), rows, rows);
    const auto model = dbscan::fit_precomputed(matrix, 1, 1 + (seed % 5), options);
    CHECK(dbscan::predict_precomputed(model, options, matrix, options) == model.result.labels);
  }
}

TEST_CASE("precomputed: a new row of a graph has no diagonal, and a column for each fitted row") {
  const Sparse<> sparse{{0, 1, 2, 2}, {1, 0}, {1, 1}};
  const auto model = dbscan::fit_precomputed(sparse.graph(), 1, 1);
  const auto predict = [&](const dbscan::Distances& distances) {
    return dbscan::predict_precomputed(model, {}, distances);
  };
  CHECK(model.result.labels == Labels{0, 0, 1});
  CHECK(predict(sparse.graph()) == Labels{0, 0, -1});
  CHECK(predict(Sparse<>{{0, 1}, {2}, {0}}.graph()) == Labels{1});
  CHECK_REFUSED(predict(Sparse<>{{0, 1}, {3}, {0}}.graph()), "got 3 in row 0");
  CHECK_REFUSED(predict(dbscan::Points(sparse.distances.data(), 1, 2)), "3 rows were fitted");
}

TEST_CASE("precomputed: hostile indices") {
  const auto cluster = [](const Sparse<>& sparse) {
    return cluster_precomputed(sparse.graph(), 1, 2);
  };
  CHECK_REFUSED(cluster({{0, 1, 2}, {1, 2}, {1, 9}}), "got 2 in row 1");
  CHECK_REFUSED(cluster({{0, 1, 2}, {-1, 0}, {1, 1}}), "got -1 in row 0");
  CHECK_REFUSED(cluster({{0, 2, 1}, {0, 1}, {1, 1}}), "row 1 starts at 2 and ends at 1");
  CHECK_REFUSED(cluster({{-1, 1, 2}, {0, 1}, {1, 1}}), "start at 0");
  CHECK_REFUSED(cluster({{0, 1, 3}, {0, 1}, {1, 1}}), "past its 2 entries");
  CHECK_REFUSED(cluster({{0, 2, 2}, {1, 1}, {1, 1}}), "column 1 twice");
  CHECK_REFUSED(cluster_precomputed(dbscan::Graph<std::int64_t, float>{.rows = 3}, 1, 2), "null");
}

TEST_CASE("precomputed: shapes and options that have no meaning") {
  const std::vector<double> values(6);
  const dbscan::Points square(values.data(), 2, 2);
  CHECK_REFUSED(cluster_precomputed(dbscan::Points(values.data(), 2, 3), 1, 2), "square");
  CHECK_REFUSED(
      cluster_precomputed(dbscan::Points(values.data(), dbscan::Scalar::int8, 2, 2, 2, 1), 1, 2),
      "float");
  CHECK_REFUSED(cluster_precomputed(square, 0, 2), "eps");
  CHECK_REFUSED(cluster_precomputed(square, 1, 0), "min_pts");
  CHECK_REFUSED(dbscan::cluster_precomputed_into({}, square, 1, 2), "null");
  dbscan::Options options;
  const char* name = "";
  SUBCASE("metric") { name = "metric", options.metric = dbscan::Metric::cosine; }
  SUBCASE("p") { name = "p ", options.p = 3; }
  SUBCASE("period") { name = "period", options.period = {1}; }
  CHECK_REFUSED(cluster_precomputed(square, 1, 2, options), name);
}

TEST_CASE("precomputed: wide fronts give the same labels on any number of threads" *
          doctest::test_suite("threads")) {
  constexpr std::int32_t rows = 60'000;
  Sparse<> sparse;
  std::mt19937 random(sparse.starts.size());
  for (std::int32_t row = 0; row < rows; ++row) {
    // The first two thirds are two clusters, which compete for the last third.
    const std::int32_t third = rows / 3;
    for (std::int32_t i = 0; i < 8 && row < 2 * third; ++i) {
      const auto offset = static_cast<std::int32_t>((4 * (random() % (third / 4))) + (i % 4));
      sparse.columns.push_back(((i < 4 ? row / third : 2) * third) + offset);
      sparse.distances.push_back(static_cast<double>(random() % 3));
    }
    sparse.starts.push_back(static_cast<std::int32_t>(sparse.columns.size()));
  }
  dbscan::Options options;
  options.border = dbscan::Border::nearest;
  options.threads = 1;
  const dbscan::Result alone = cluster_precomputed(sparse.graph(), 2, 2, options);
  options.threads = 9;
  CHECK(cluster_precomputed(sparse.graph(), 2, 2, options) == alone);
  options.progress = [](double) { return false; };
  CHECK_THROWS_AS(cluster_precomputed(sparse.graph(), 2, 2, options), dbscan::Cancelled);
}
