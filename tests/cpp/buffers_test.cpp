// Any layout of input gives the labels of a compact copy, and output goes where the caller says.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "random_problem.hpp"
#include "reference.hpp"

using dbscan::Scalar;

namespace {

/// Whole numbers from 0 to 120, which every type holds.
Problem whole_numbers(std::size_t dims) {
  Problem problem = clumps(300, dims);
  for (double& value : problem.values) value = std::round((value * 100) + 10);
  problem.eps = 1.5 * std::sqrt(dims);
  return problem;
}

/// Clusters a copy that is misaligned, has its columns apart and its rows in falling order.
template <class Value>
dbscan::Result cluster_awkward_copy(const Problem& problem, Scalar type) {
  const auto row_bytes = -static_cast<std::ptrdiff_t>(sizeof(Value));
  const auto column_bytes = static_cast<std::ptrdiff_t>(problem.rows() * sizeof(Value));
  std::vector<std::byte> bytes(1 + (problem.values.size() * sizeof(Value)));
  std::byte* first = &bytes[1 + column_bytes + row_bytes];
  for (std::size_t i = 0; i < problem.values.size(); ++i) {
    const auto value = static_cast<Value>(problem.values[i]);
    const auto [row, column] =
        std::lldiv(static_cast<long long>(i), static_cast<long long>(problem.dims));
    std::memcpy(first + (row * row_bytes) + (column * column_bytes), &value, sizeof value);
  }
  return dbscan::cluster({first, type, problem.rows(), problem.dims, row_bytes, column_bytes},
                         problem.eps, problem.min_pts);
}

}  // namespace

TEST_CASE("every type, in an awkward layout") {
  for (const std::size_t dims : {2, 7, 40}) {
    CAPTURE(dims);
    const Problem problem = whole_numbers(dims);
    const dbscan::Result expected = reference::cluster(problem);
    REQUIRE(expected.n_clusters > 1);
    CHECK(cluster_awkward_copy<float>(problem, Scalar::float32) == expected);
    CHECK(cluster_awkward_copy<double>(problem, Scalar::float64) == expected);
    CHECK(cluster_awkward_copy<std::int8_t>(problem, Scalar::int8) == expected);
    CHECK(cluster_awkward_copy<std::int16_t>(problem, Scalar::int16) == expected);
    CHECK(cluster_awkward_copy<std::int32_t>(problem, Scalar::int32) == expected);
    CHECK(cluster_awkward_copy<std::int64_t>(problem, Scalar::int64) == expected);
    CHECK(cluster_awkward_copy<std::uint8_t>(problem, Scalar::uint8) == expected);
    CHECK(cluster_awkward_copy<std::uint16_t>(problem, Scalar::uint16) == expected);
    CHECK(cluster_awkward_copy<std::uint32_t>(problem, Scalar::uint32) == expected);
    CHECK(cluster_awkward_copy<std::uint64_t>(problem, Scalar::uint64) == expected);
  }
}

TEST_CASE("float16") {
  const std::vector<std::uint16_t> bits = {0x3C00, 0x4000, 0x4400, 0xBC00, 0x0000};  // 1 2 4 -1 0
  const dbscan::Points points(bits.data(), Scalar::float16, bits.size(), 1, 2, 2);
  CHECK(dbscan::cluster(points, 1, 2).labels == Labels{0, 0, -1, 0, 0});
}

TEST_CASE("an array of structs, whose other fields are not read") {
  struct Point {
    float x, y, z, padding;
  };
  const Problem problem = whole_numbers(3);
  std::vector<Point> structs;
  for (std::size_t i = 0; i < problem.rows(); ++i) {
    const auto at = [&](int axis) { return static_cast<float>(problem.row(i)[axis]); };
    structs.push_back({at(0), at(1), at(2), NAN});
  }
  const dbscan::Points points(&structs[0].x, structs.size(), 3, sizeof(Point));
  CHECK(dbscan::cluster(points, problem.eps, problem.min_pts) == reference::cluster(problem));
}

TEST_CASE("a stride of zero repeats a row") {
  const double value = 3;
  const dbscan::Points points(&value, Scalar::float64, 100, 4, 0, 0);
  CHECK(dbscan::cluster(points, 1, 100).labels == Labels(100, 0));
}

TEST_CASE("the caller's buffers are filled whatever they held, and not overrun") {
  Problem problem = clumps(500, 2);
  problem.settings.min_cluster_size = 20;
  dbscan::Result expected = reference::cluster(problem);
  constexpr std::uint8_t stale = 77;
  dbscan::Result actual{Labels(501, stale), std::vector<std::uint8_t>(501, stale)};
  expected.labels.push_back(stale);
  expected.core.push_back(stale);
  dbscan::Output output{actual.labels.data(), actual.core.data()};
  SUBCASE("with core flags") {}
  SUBCASE("without") {
    output.core = nullptr;
    expected.core = actual.core;
  }
  actual.n_clusters = dbscan::cluster_into(output, problem.points(), problem.eps, problem.min_pts,
                                           problem.options());
  CHECK(actual == expected);
}

TEST_CASE("a predictor outlives its input and its original") {
  std::optional<dbscan::Predictor> copy;
  {
    const std::vector<double> fitted = {0, 1, 2};
    const dbscan::Result result = dbscan::cluster(fitted.data(), 3, 1, 1, 3);
    const dbscan::Predictor original({fitted.data(), 3, 1}, 1, 3, result.labels.data(),
                                     result.core.data());
    copy = original;
  }
  const std::vector<float> later = {0, 1, 2, 2.9F};
  CHECK(copy->predict({later.data(), 4, 1}) == Labels{0, 0, 0, -1});
}
