// HDBSCAN from the top down, on the whole matrix of mutual reachability, gives what `select` does.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>
#include <random>
#include <set>
#include <stdexcept>

#include "random_problem.hpp"
#include "reference.hpp"

namespace {

using Rows = std::vector<std::size_t>;

class BruteForce {
 public:
  BruteForce(const Problem& problem, double min_size, dbscan::Method method)
      : labels(problem.rows(), dbscan::noise),
        exit_eps(problem.rows(), HUGE_VAL),
        pairs_(reference::distances(problem)),
        weights_(problem.weights),
        min_size_(min_size),
        method_(method) {
    weights_.resize(problem.rows(), 1);
    const std::vector<double> core =
        dbscan::k_distances(problem.points(), problem.min_pts, problem.options());
    Rows all(problem.rows());
    std::iota(all.begin(), all.end(), 0);
    for (const std::size_t i : all) {
      for (const std::size_t j : all) pairs_[i][j] = std::max({pairs_[i][j], core[i], core[j]});
    }
    std::vector<Rows> chosen = best_of(all, HUGE_VAL).clusters;
    std::ranges::sort(chosen);
    for (std::size_t label = 0; label < chosen.size(); ++label) {
      for (const std::size_t row : chosen[label]) labels[row] = static_cast<std::int64_t>(label);
    }
  }

  Labels labels;
  std::vector<double> exit_eps;

 private:
  struct Choice {
    std::vector<Rows> clusters;
    double stability = 0;
  };

  [[nodiscard]] double size_of(const Rows& rows) const {
    double size = 0;
    for (const std::size_t row : rows) size += weights_[row];
    return size;
  }

  /// The large parts that the edges below `eps` make of `rows`.
  [[nodiscard]] std::vector<Rows> large_parts(Rows rows, double eps) const {
    std::erase_if(rows, [&](std::size_t row) { return pairs_[row][row] >= eps; });
    std::vector<Rows> parts;
    while (!rows.empty()) {
      Rows part{rows.back()};
      rows.pop_back();
      for (std::size_t i = 0; i < part.size(); ++i) {
        const auto is_near = [&, from = part[i]](std::size_t to) { return pairs_[from][to] < eps; };
        std::ranges::copy_if(rows, std::back_inserter(part), is_near);
        std::erase_if(rows, is_near);
      }
      std::ranges::sort(part);
      if (size_of(part) >= min_size_) parts.push_back(part);
    }
    return parts;
  }

  Choice best_of(const Rows& cluster, double birth) {
    std::set<double, std::greater<>> weights;
    for (const std::size_t i : cluster) {
      for (const std::size_t j : cluster) {
        if (pairs_[i][j] < birth) weights.insert(pairs_[i][j]);
      }
    }
    std::vector<Rows> parts{cluster};
    double stability = 0;
    double eps = birth;
    for (auto next = weights.begin(); parts.size() == 1; ++next) {
      stability += size_of(parts[0]) * ((1 / *next) - (1 / eps));
      eps = *next;
      for (const std::size_t row : parts[0]) exit_eps[row] = eps;
      parts = large_parts(parts[0], eps);
    }
    Choice below;
    for (const Rows& part : parts) {
      const Choice choice = best_of(part, eps);
      std::ranges::copy(choice.clusters, std::back_inserter(below.clusters));
      below.stability += choice.stability;
    }
    const bool wins = method_ == dbscan::Method::leaf ? parts.empty()
                                                      : stability >= below.stability * (1 - 1e-12);
    return wins && birth < HUGE_VAL ? Choice{{cluster}, stability} : below;
  }

  reference::Matrix pairs_;
  std::vector<double> weights_;
  double min_size_;
  dbscan::Method method_;
};

/// Whole coordinates in a few clumps, so that most edges tie and many rows repeat.
Problem tied(std::size_t rows, unsigned seed) {
  std::mt19937 random(seed);
  Problem problem{{}, 2, 1, 1 + (seed % 5)};
  for (std::size_t i = 0; i < 2 * rows; ++i) {
    const auto offset = random() % (3 + (seed % 7));
    problem.values.push_back(static_cast<double>(offset + (random() % 3 * 9)));
  }
  for (std::size_t row = 0; seed % 3 == 0 && row < rows; ++row)
    problem.weights.push_back(static_cast<double>(1 + (random() % 6)));
  return problem;
}

TEST_CASE("HDBSCAN removes tied edges together") {
  std::size_t clusters = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    const Problem problem = tied(70, seed);
    const std::int64_t size = 1 + (seed % 8);
    const auto method = seed % 11 < 3 ? dbscan::Method::leaf : dbscan::Method::eom;
    CAPTURE(seed);
    const BruteForce expected(problem, static_cast<double>(size), method);
    const dbscan::Selection found =
        dbscan::hdbscan(problem.points(), size, problem.min_pts, {method}, problem.options());
    CHECK(found.labels == expected.labels);
    CHECK(found.exit_eps == expected.exit_eps);
    clusters += found.n_clusters;
  }
  CHECK(clusters > 200);
}

TEST_CASE("the condensed tree has each cluster's life, size and stability") {
  const Problem problem{{0, 1, 2, 4, 20, 22, 24, 70}};
  const dbscan::Selection found = dbscan::hdbscan(problem.points(), 3, 2);
  CHECK(found.labels == Labels{0, 0, 0, 0, 1, 1, 1, -1});
  CHECK(found.probabilities == std::vector<double>{1, 1, 1, 0.5, 1, 1, 1, 0});
  CHECK(found.outlier_scores == std::vector<double>{0, 0, 0, 0.5, 0, 0, 0, 1 - (1.0 / 46)});
  const dbscan::CondensedCluster& first = found.tree.at(found.last_cluster[0]);
  CHECK(first.selected);
  CHECK(std::vector{first.birth_eps, first.end_eps, first.size, first.stability} ==
        std::vector<double>{16, 1, 4, 3.25});
  CHECK(found.tree.at(first.parent).parent == dbscan::no_cluster);
}

TEST_CASE("a hierarchy that is not a sorted forest is refused") {
  const std::vector<double> core(3, 1);
  for (const std::vector<dbscan::Edge>& edges : {std::vector<dbscan::Edge>{{0, 3, 1}},
                                                 {{0, 1, 2}, {1, 2, 1}},
                                                 {{0, 1, NAN}},
                                                 {{0, 1, 1}, {0, 1, 1}}}) {
    const dbscan::HierarchyView tree(core.data(), core.size(), edges.data(), edges.size());
    CHECK_THROWS_AS(dbscan::select(tree, 2), std::invalid_argument);
  }
  CHECK_THROWS_AS(dbscan::select(dbscan::Hierarchy{}, 0), std::invalid_argument);
  CHECK_THROWS_AS(dbscan::select(dbscan::Hierarchy{}, 2, {.min_eps = -1}), std::invalid_argument);
  CHECK(dbscan::select(dbscan::Hierarchy{}, 2).labels.empty());
}

TEST_SUITE_BEGIN("threads");

TEST_CASE("cuts and selections do not depend on the thread count") {
  Problem problem = clumps(70'000, 2);
  const auto tree = dbscan::hierarchy(problem.points(), problem.min_pts);
  const dbscan::Selection alone = dbscan::select(tree, 20, {}, {.threads = 1});
  const dbscan::Selection together = dbscan::select(tree, 20, {}, {.threads = 3});
  CHECK(together.labels == alone.labels);
  CHECK(together.outlier_scores == alone.outlier_scores);
  problem.settings.border = dbscan::Border::noise;
  CHECK(dbscan::cut(tree, problem.eps, {.threads = 3}) == problem.cluster());
}

TEST_SUITE_END();

}  // namespace
