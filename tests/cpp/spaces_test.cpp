// Every space keeps the promises of its filters, on pairs that are chosen to break them.

#include <doctest/doctest.h>

#include <cmath>
#include <memory>
#include <random>

#include "simd/kernels.hpp"
#include "spaces/float32/float32_space.hpp"
#include "spaces/float64_space.hpp"
#include "spaces/sample_statistics.hpp"
#include "spaces/sketches/sketch_space.hpp"

using namespace dbscan;
using namespace dbscan::detail;

namespace {

using Maker = decltype(&make_float64_space);

/// How to make rows in which each one has a partner a hair nearer or further than eps.
struct Recipe {
  std::size_t dims;
  Metric metric = Metric::euclidean;
  double p = 2;
  std::size_t rows = 300;
  double spread = 3;  // Of the rows along each axis, in units of eps.
  double period = 0;  // If this is set, the partners are mostly on the other side of the box.
  double step = 0;    // If this is set, the rows are multiples of it, and eps is too.
  double eps = 0.7;
  std::size_t varying = dims;  // The other axes are constant, so a short sketch loses nothing.
};

double power_of(const Recipe& recipe) {
  if (recipe.metric == Metric::manhattan) return 1;
  return recipe.metric == Metric::chebyshev ? 1e4 : recipe.p;
}

std::vector<double> rows_for(const Recipe& recipe) {
  std::mt19937_64 random(recipe.dims);
  const auto uniform = [&] { return static_cast<double>(random() >> 11U) * 0x1p-53; };
  const std::size_t dims = recipe.dims;
  std::vector<double> values(recipe.rows * dims);
  for (std::size_t i = 0; i < values.size(); i += 2 * dims) {
    // Equal differences round alike, so their errors add up.
    const std::size_t moved = i / dims % 8 == 0 ? 1 : recipe.varying;
    const double share = recipe.metric == Metric::chebyshev
                             ? 1
                             : std::pow(static_cast<double>(moved), -1 / power_of(recipe));
    const double hair = std::pow(10, -2 - (14 * uniform())) * (uniform() < 0.5 ? -1 : 1);
    const double difference = recipe.eps * share * (1 + hair);
    for (std::size_t axis = 0; axis < recipe.varying; ++axis) {
      double& x = values[i + axis];
      double& partner = values[i + dims + axis];
      if (recipe.step > 0) {
        x = std::floor(uniform() * recipe.spread) * recipe.step;
        partner = x + (uniform() * static_cast<double>(dims) < 3 ? recipe.step : 0);
      } else {
        x = recipe.period > 0 && axis % 2 == 0 ? recipe.period - (uniform() * difference)
                                               : 1e3 + (uniform() * recipe.spread * recipe.eps);
        partner = x + (axis < moved ? difference : 0);
      }
    }
  }
  return values;
}

Options options_for(const Recipe& recipe) {
  Options options;
  options.metric = recipe.metric;
  options.p = recipe.p;
  if (recipe.period > 0) options.period = {recipe.period};
  return options;
}

/// Rows in one space, beside the formula's verdict on them.
class StoredRows {
 public:
  StoredRows(Maker make, const Recipe& recipe, std::vector<double> values)
      : values_(std::move(values)),
        options_(options_for(recipe)),
        eps_(recipe.eps),
        formula_(make_formula(options_, recipe.dims, eps_)),
        data_({values_.data(), recipe.rows, recipe.dims}, options_, *formula_),
        team_(options_, 1) {
    RowList rows = data_.usable_rows(Nan::raise, team_);
    space_ = make(data_, rows.span(), {formula_->lengths(eps_).outer, 2}, team_);
    REQUIRE(space_ != nullptr);
    tree_ = std::make_unique<Tree>(std::move(rows), *space_, nullptr, team_);
    REQUIRE(space_->store(*tree_, team_));
    transformed_ = data_.transformed(tree_->rows(0));
  }

  /// Checks every verdict of the range filter, and returns the number of close calls.
  std::size_t check_range_filter() {
    const auto filter = space_->range_filter(*space_, eps_, team_);
    std::size_t wrong = 0;
    std::size_t close_calls = 0;
    std::size_t neighbours = 0;
    for_tiles([&](NodeId leaf, NodeId other) {
      const BoxOverlap box = filter->boxes().test_box(leaf, tree_->slots(leaf), other);
      Tile tile;
      filter->tiles().compare(leaf, tree_->slots(leaf), other, tree_->slots(other), tile);
      for_pairs(leaf, other, [&](unsigned row, unsigned column, Position a, Position b) {
        const bool within = formula_->distance(at(a), at(b)) <= eps_;
        const bool near = has(tile.hit, row) && has(tile.near[row], column);
        const bool sure = near && has(tile.sure[row], column);
        const std::optional<bool> second = near && !sure ? filter->second_look(a, b) : near;
        const bool box_is_right = within ? has(box.some, row) : !has(box.all, row);
        wrong += box_is_right && second.value_or(within) == within ? 0 : 1;
        close_calls += second ? 0 : 1;
        neighbours += within && a != b ? 1 : 0;
      });
    });
    CHECK(wrong == 0);
    CHECK(neighbours > 20);
    return close_calls;
  }

  /// Gives each query the reduced distance of one of its pairs as a limit, so that it ties.
  void check_nearest_filter() {
    const auto filter = space_->nearest_filter(*space_);
    std::size_t wrong = 0;
    for_tiles([&](NodeId leaf, NodeId other) {
      const Node targets = (*tree_)[other];
      const auto limit_of = [&](unsigned row) {
        return formula_->reduced(at((*tree_)[leaf].first + row),
                                 at(targets.first + ((row + 1) % targets.size)));
      };
      std::vector<double> limits(leaf_capacity);
      filter->start(leaf);
      for_slots(tree_->slots(leaf),
                [&](unsigned row) { filter->set_limit(row, limits[row] = limit_of(row)); });
      const BoxOverlap box = filter->boxes().test_box(leaf, tree_->slots(leaf), other);
      TileRow estimates[leaf_capacity];
      Tile tile;
      tile.reduced = estimates;
      filter->tiles().compare(leaf, tree_->slots(leaf), other, tree_->slots(other), tile);
      for_pairs(leaf, other, [&](unsigned row, unsigned column, Position a, Position b) {
        const double reduced = formula_->reduced(at(a), at(b));
        const bool near = has(tile.hit, row) && has(tile.near[row], column);
        if (reduced <= limits[row] && !(near && has(box.some, row))) ++wrong;
        if (!near) return;
        const EstimateError error = filter->error(row);
        const double estimate = estimates[row][column];
        if (estimate > error.widen(reduced) || reduced < error.narrow(estimate)) ++wrong;
        if (filter->may_underestimate()) return;
        if (reduced > error.widen(estimate) || estimate < error.narrow(reduced)) ++wrong;
      });
    });
    CHECK(wrong == 0);
  }

 private:
  static bool has(Mask mask, unsigned slot) { return ((mask >> slot) & 1U) != 0; }

  [[nodiscard]] const double* at(Position position) const {
    return &transformed_[position * data_.dims()];
  }

  /// Partners mostly share a leaf, so a leaf is paired with itself and with two others.
  template <class Work>
  void for_tiles(const Work& work) const {
    const std::span<const NodeId> leaves = tree_->leaves();
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      for (std::size_t j = i; j < std::min(i + 3, leaves.size()); ++j) work(leaves[i], leaves[j]);
    }
  }

  template <class Work>
  void for_pairs(NodeId leaf, NodeId other, const Work& work) const {
    const Node a = (*tree_)[leaf];
    const Node b = (*tree_)[other];
    for (unsigned row = 0; row < a.size; ++row) {
      for (unsigned column = 0; column < b.size; ++column) {
        work(row, column, a.first + row, b.first + column);
      }
    }
  }

  std::vector<double> values_;
  Options options_;
  double eps_;
  std::unique_ptr<Formula> formula_;
  Dataset data_;
  Team team_;
  std::unique_ptr<Space> space_;
  std::unique_ptr<Tree> tree_;
  std::vector<double> transformed_;
};

/// Checks both filters, and returns the number of close calls.
std::size_t check(Maker make, const Recipe& recipe, std::vector<double> values = {}) {
  INFO(recipe.dims, " dimensions, power ", power_of(recipe));
  StoredRows rows(make, recipe, values.empty() ? rows_for(recipe) : std::move(values));
  if (recipe.metric != Metric::minkowski) rows.check_nearest_filter();
  return rows.check_range_filter();
}

/// Moves two partners so far out that they are clamped.
std::vector<double> with_outliers(const Recipe& recipe) {
  std::vector<double> values = rows_for(recipe);
  values[10 * recipe.dims] = values[11 * recipe.dims] = 1e30;
  values[12 * recipe.dims] = 2e30;
  return values;
}

constexpr Metric norms[] = {Metric::euclidean, Metric::manhattan, Metric::chebyshev};

}  // namespace

TEST_SUITE_BEGIN("contract");

TEST_CASE("float32 bounds hold near the centre, far from it, and across a periodic box") {
  for (const Metric metric : norms) {
    for (const std::size_t dims : {2, 3, 9}) {
      check(make_float32_space, {.dims = dims, .metric = metric});
      check(make_float32_space, {.dims = dims, .metric = metric, .spread = 8000});
      check(make_float32_space, {.dims = dims, .metric = metric, .period = 2000.3});
    }
    const Recipe recipe{.dims = 9, .metric = metric, .rows = 1200};
    check(make_float32_space, recipe, with_outliers(recipe));
  }
}

TEST_CASE("float32 bounds hold on both sides of the width that is summed in blocks") {
  for (const Metric metric : norms) {
    for (const std::size_t dims : {most_unblocked_dims, most_unblocked_dims + 1}) {
      check(make_float32_space, {.dims = dims, .metric = metric, .rows = 80, .spread = 0.01});
    }
    check(make_float32_space, {.dims = 700, .metric = metric, .rows = 70, .period = 20.3});
  }
  check(make_float32_space, {.dims = 20'000, .rows = 48, .spread = 0.01});
}

TEST_CASE("the sieve passes every neighbour") {
  for (const Metric metric : {Metric::manhattan, Metric::chebyshev}) {
    for (const double spread : {3, 100}) {
      check(make_float32_space, {.dims = 21, .metric = metric, .rows = 400, .spread = spread});
    }
  }
}

TEST_CASE("sketch bounds hold") {
  for (const Recipe& recipe : {Recipe{.dims = 15, .rows = 1000, .spread = 1.7},
                               Recipe{.dims = 41, .rows = 1000, .spread = 0.6},
                               Recipe{.dims = 41, .rows = 1000, .spread = 3},
                               Recipe{.dims = 90, .rows = 1000, .spread = 1.2, .varying = 14},
                               Recipe{.dims = 90, .rows = 1000, .spread = 20, .varying = 14}}) {
    check(make_sketch_space, recipe);
    check(make_sketch_space, recipe, with_outliers(recipe));
  }
}

TEST_CASE("a lattice holds only exact multiples of its step") {
  const Lattice lattice = Lattice::of(std::vector{-3.0, 0.25, 7.5}, 0.01).value();
  CHECK(lattice.step() == 0.25);
  CHECK(lattice.holds(std::vector{0.0, -0.0, -0.75, 1e14, -1e14}));
  for (const double value : {0.125, 1e-300, -1e-300, 1 + 0x1p-52, 0x1p50, -0x1p50, 1e300}) {
    CHECK_FALSE(lattice.holds(std::vector{1.0, value}));
  }
  CHECK_FALSE(Lattice::of(std::vector{0.1}, 1e-6).has_value());
}

TEST_CASE("rows on a lattice have no close calls") {
  for (const double step : {1.0, 0.5}) {
    for (const Metric metric : norms) {
      Recipe recipe{.dims = 4, .metric = metric, .spread = 5, .step = step, .eps = 2 * step};
      CHECK(check(make_float32_space, recipe) == 0);
      recipe.period = 5.5 * step;
      CHECK(check(make_float32_space, recipe) == 0);
    }
    CHECK(check(make_sketch_space,
                {.dims = 48, .rows = 1000, .spread = 2, .step = step, .eps = 2 * step}) == 0);
  }
}

TEST_CASE("Minkowski ties between discrete rows are settled in the tile") {
  for (const double step : {1.0, 0.1}) {
    for (const double p : {1.5, 3.0, 7.5, 8.0}) {
      Recipe recipe{.dims = 4, .metric = Metric::minkowski, .p = p, .spread = 4, .step = step};
      recipe.eps = step;
      CHECK(check(make_discrete_minkowski_space, recipe) == 0);
      recipe.period = 4 * step;
      CHECK(check(make_discrete_minkowski_space, recipe) == 0);
      recipe.eps = step * std::pow(2, 1 / p);
      const std::size_t close_calls = check(make_discrete_minkowski_space, recipe);
      CHECK((close_calls == 0 || p != std::floor(p)));
    }
  }
}

TEST_CASE("Minkowski tiles agree with the formula a hair from eps") {
  for (const double p : {1.001, 2.001, 3.0, 5.5, 40.0, 512.0}) {
    check(make_float64_space, {.dims = 5, .metric = Metric::minkowski, .p = p, .rows = 130});
  }
}

TEST_SUITE_END();
