#include <dbscan/dbscan.hpp>
#include <random>

#include "refusal.hpp"

namespace {

constexpr std::size_t rows = 900;
constexpr std::size_t columns = 64;

/// Edited copies of a few sparse rows, in every form.
struct Table {
  explicit Table(bool binary, unsigned seed = 7) {
    std::mt19937 random(seed);
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t source = random() % 40;
      std::uint64_t word = 0;
      for (std::size_t column = 0; column < columns; ++column) {
        const bool is_set = (((source + 3) * (column + 5) * 37) % 101 < 18) != (random() % 30 == 0);
        const float value = binary ? 1 : 2 - static_cast<float>((source + column) % 4) + 0.3F;
        dense.push_back(is_set ? value : 0);
        word = (2 * word) + (is_set ? 1 : 0);
      }
      for (std::size_t column = columns; column-- > 0;) {
        if (dense[(row * columns) + column] == 0) continue;
        indices.push_back(static_cast<std::int32_t>(column));
        values.push_back(dense[(row * columns) + column]);
      }
      starts.push_back(static_cast<std::int32_t>(indices.size()));
      words.push_back(word);
    }
  }

  [[nodiscard]] dbscan::Points points() const { return {dense.data(), rows, columns}; }
  [[nodiscard]] dbscan::Bits bits() const { return {words.data(), rows}; }
  [[nodiscard]] dbscan::Sparse<std::int32_t, float> sparse() const {
    return {starts.data(), indices.data(), values.data(), rows, columns, values.size()};
  }

  std::vector<float> dense;
  std::vector<std::int32_t> starts = {0};
  std::vector<std::int32_t> indices;
  std::vector<float> values;
  std::vector<std::uint64_t> words;
};

dbscan::Options under(dbscan::Metric metric) {
  dbscan::Options options;
  options.metric = metric;
  options.threads = 3;
  return options;
}

std::vector<double> weights_of(const dbscan::Hierarchy& tree, double factor = 1) {
  std::vector<double> weights;
  weights.reserve(tree.edges.size());
  for (const dbscan::Edge& edge : tree.edges) weights.push_back(edge.weight * factor);
  return weights;
}

}  // namespace

TEST_CASE("sparse rows give the results of their dense form" * doctest::test_suite("threads")) {
  const Table table(false);
  for (const auto metric : {dbscan::Metric::cosine, dbscan::Metric::manhattan}) {
    const dbscan::Options options = under(metric);
    const dbscan::Hierarchy tree = dbscan::hierarchy(table.points(), 5, options);
    CHECK(dbscan::k_distances(table.sparse(), 5, options) == tree.core_distances);
    CHECK(weights_of(dbscan::hierarchy(table.sparse(), 5, options)) == weights_of(tree));

    const double eps = tree.edges[rows / 2].weight;
    const dbscan::Result expected = dbscan::cluster(table.points(), eps, 5, options);
    REQUIRE(expected.n_clusters > 5);
    CHECK(dbscan::cluster(table.sparse(), eps, 5, options).labels == expected.labels);
    const dbscan::FeaturePredictor predictor(table.sparse(), eps, 5, expected.labels.data(),
                                             expected.core.data(), options);
    CHECK(predictor.predict(table.points()) == expected.labels);
  }
}

TEST_CASE("the Hamming distance of flags is their Manhattan distance over the columns") {
  const Table table(true);
  const dbscan::Options hamming = under(dbscan::Metric::hamming);
  const dbscan::Options manhattan = under(dbscan::Metric::manhattan);
  const dbscan::Result expected = dbscan::cluster(table.points(), 2, 5, manhattan);
  REQUIRE(expected.n_clusters > 5);
  CHECK(dbscan::cluster(table.bits(), 2.0 / 64, 5, hamming).labels == expected.labels);
  CHECK(dbscan::cluster(table.sparse(), 2.0 / 64, 5, hamming).labels == expected.labels);
  CHECK(dbscan::cluster(table.points(), 2.0 / 64, 5, hamming).labels == expected.labels);
  CHECK(weights_of(dbscan::hierarchy(table.bits(), 5, hamming), 64) ==
        weights_of(dbscan::hierarchy(table.points(), 5, manhattan)));
}

TEST_CASE("sparse rows and bits that cannot be clustered are refused") {
  Table table(true);
  const dbscan::Options jaccard = under(dbscan::Metric::jaccard);
  CHECK_REFUSED(dbscan::cluster(table.bits(), 0.5, 5), "jaccard and hamming");
  CHECK_REFUSED(dbscan::cluster(table.bits(), 6, 5, jaccard), "6.0 / 64");
  CHECK_REFUSED(dbscan::cluster(table.sparse(), 1, 5, under(dbscan::Metric::geo)), "sparse rows");
  dbscan::Bits too_wide = table.bits();
  too_wide.columns = 65;
  CHECK_REFUSED(dbscan::cluster(too_wide, 0.5, 5, jaccard), "holds 64");
  table.indices.back() = 64;
  CHECK_REFUSED(dbscan::cluster(table.sparse(), 1, 5), "row 899 has the column index 64");
  table.starts[5] = 0;
  CHECK_REFUSED(dbscan::cluster(table.sparse(), 1, 5), "pointer 5 is 0");
}
