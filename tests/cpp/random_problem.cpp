#include "random_problem.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include "reference.hpp"

namespace {

using dbscan::Metric;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Hands out the bytes as choices, and zeros once they run out.
class Choices {
 public:
  explicit Choices(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  [[nodiscard]] bool has(std::size_t count) const { return next_ + count <= bytes_.size(); }
  std::uint64_t bits(int bytes) {
    std::uint64_t value = 0;
    for (int i = 0; i < bytes; ++i) value = (value << 8U) | (has(1) ? bytes_[next_++] : 0U);
    return value;
  }
  bool one_in(unsigned n) { return bits(1) % n == n - 1; }
  template <class Value>
  Value among(std::initializer_list<Value> values) {
    return values.begin()[bits(1) % values.size()];
  }

 private:
  std::span<const std::uint8_t> bytes_;
  std::size_t next_ = 0;
};

using Random = std::mt19937_64;

double uniform(Random& random) { return std::ldexp(static_cast<double>(random() >> 11U), -53); }

enum class Shape : std::uint8_t { clumps, uniform, lattice, repeats, flat, heavy_tails };

/// Values about the unit cube.
std::vector<double> cloud(Shape shape, std::size_t rows, std::size_t dims, Random& random) {
  constexpr std::size_t centres = 7;
  std::vector<double> centre(centres * dims);
  for (double& value : centre) value = uniform(random);
  std::vector<double> values;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t mine = random() % centres;
    const double spread = uniform(random);
    for (std::size_t axis = 0; axis < dims; ++axis) {
      const double base = centre[(mine * dims) + axis];
      const double jitter = uniform(random) - 0.5;
      switch (shape) {
        case Shape::clumps:
          values.push_back(base + (0.1 * spread * jitter));
          break;
        case Shape::uniform:
          values.push_back(jitter);
          break;
        case Shape::lattice:
          values.push_back(std::round(jitter * (dims > 3 ? 1.2 : 16)) / 8);
          break;
        case Shape::repeats:
          values.push_back(spread < 0.9 ? base : jitter);
          break;
        case Shape::flat:
          values.push_back(base * spread);
          break;
        case Shape::heavy_tails:
          values.push_back(std::pow(0.01 / (jitter + 1e-9), 3));
          break;
      }
    }
  }
  return values;
}

bool on_sphere(const Problem& problem) {
  return problem.settings.metric == Metric::geo || problem.settings.metric == Metric::haversine;
}

/// Moves the cloud somewhere awkward: far from the origin, to an extreme scale, or over a pole.
void place(Problem& problem, Choices& choose) {
  std::vector<double>& values = problem.values;
  if (on_sphere(problem)) {
    const double size = choose.among({1.0, 1e-5, 360.0});
    const double latitude = choose.among({48.0, 90.0, -90.0, 0.0});
    const double longitude = choose.among({11.0, 180.0, 0.0});
    const double unit = problem.settings.metric == Metric::geo ? 1 : std::numbers::pi / 180;
    for (std::size_t i = 0; i < values.size(); i += problem.dims) {
      if (problem.dims == 3) values[i + 2] *= size * 1e5;  // A degree is about that many metres.
      values[i] = std::clamp(latitude + (size * (values[i] - 0.5)), -90.0, 90.0) * unit;
      values[i + 1] = std::remainder(longitude + (size * (values[i + 1] - 0.5)), 360) * unit;
    }
    return;
  }
  const double offset = choose.among({0.0, 0.0, 0.0, -1e4, 0x1p23, 1.7e9, 0x1p48});
  const int exponent = choose.among({0, 0, 0, 0, 30, -30, 100, -140, 600, -600, 930, -1040});
  const int skew = choose.among({0, 0, 0, 9});
  for (std::size_t i = 0; i < values.size(); ++i) {
    const int axis = static_cast<int>(i % problem.dims % 4);
    values[i] = std::ldexp(std::ldexp(values[i], -skew * axis) + offset, exponent);
  }
  if (problem.settings.metric != Metric::cosine && choose.one_in(4)) {
    problem.settings.period.assign(choose.one_in(2) ? problem.dims : 1,
                                   std::ldexp(choose.among({1.0, 0.3, 2.125}), exponent));
    if (problem.settings.period.size() > 1) problem.settings.period.front() = infinity;
  }
}

/// Fills `values` with one of `kinds` a row.
template <class Value>
void fill(std::vector<Value>& values, std::size_t rows, const std::vector<Value>& kinds,
          Random& random) {
  values.resize(rows);
  for (Value& value : values) value = kinds[random() % kinds.size()];
}

void add_options(Problem& problem, Choices& choose, Random& random) {
  using dbscan::Border;
  using Limits = std::numeric_limits<std::int64_t>;
  const std::size_t rows = problem.rows();
  problem.min_pts = choose.among({3, 1, 2, 4, 5, 8, 20, 70});
  problem.settings.border = choose.among({Border::first, Border::noise, Border::nearest});
  problem.settings.min_cluster_size = choose.among({1, 1, 1, 4, 30});
  problem.settings.threads = choose.among({1, 2, 3, 9});
  const auto weights = choose.among<std::vector<double>>(
      {{}, {}, {}, {}, {0, 1, 2}, {0.1, 0.2, 0.7}, {-1, 0.5, 3}, {1, 1, 1, 0.1, 0x1p53, -0x1p53}});
  if (!weights.empty()) fill(problem.weights, rows, weights, random);
  problem.time_eps = choose.among({1, 2, 7});
  if (choose.one_in(6)) {
    fill(problem.real_times, rows, {0, 0.1, 1, 1.1, 2.1, 3, 1e300}, random);
  } else if (choose.one_in(5)) {
    constexpr std::int64_t late = Limits::max();
    fill(problem.integer_times, rows, {late, late - 1, late - 2, late - 4, Limits::min()}, random);
  }
  if (choose.one_in(5)) fill(problem.groups, rows, {0, -1, Limits::max(), Limits::min()}, random);
  if (choose.one_in(4)) {
    problem.settings.nan = dbscan::Nan::noise;
    for (auto* values : {&problem.values, &problem.weights, &problem.real_times}) {
      for (const double flaw : {not_a_number, infinity, -infinity}) {
        if (!values->empty()) (*values)[random() % values->size()] = flaw;
      }
    }
  }
}

/// The distance from `row` to about its `rank`th neighbour, so that a pair lies exactly at eps.
double neighbour_distance(const Problem& problem, std::size_t row, std::size_t rank) {
  auto apart = reference::distances_from(problem, row);
  std::erase_if(apart, [](auto distance) { return !(distance > 0 && distance < infinity); });
  if (apart.empty()) return 1;
  std::sort(apart.begin(), apart.end());
  return apart[std::min(rank, apart.size() - 1)];
}

}  // namespace

Problem problem_from_bytes(std::span<const std::uint8_t> bytes, std::size_t most_rows) {
  Choices choose(bytes);
  Random random(choose.bits(2));
  Problem problem;
  problem.settings.metric =
      choose.among({Metric::euclidean, Metric::euclidean, Metric::euclidean, Metric::manhattan,
                    Metric::chebyshev, Metric::minkowski, Metric::cosine, Metric::cosine,
                    Metric::geo, Metric::haversine});
  const double p = choose.among({3.0, 1.0, 1.5, 2.0, 40.0, infinity});
  if (problem.settings.metric == Metric::minkowski) problem.settings.p = p;
  const std::size_t dims = choose.among({2, 1, 2, 3, 3, 4, 5, 8, 9, 16, 17, 32, 33, 48, 70, 130});
  problem.dims = on_sphere(problem) ? 2 : dims;
  if (problem.settings.metric == Metric::geo && dims % 2 == 1) problem.dims = 3;
  const std::size_t rows = 1 + (choose.bits(2) % most_rows);
  const Shape shape = choose.among({Shape::clumps, Shape::uniform, Shape::lattice, Shape::lattice,
                                    Shape::repeats, Shape::flat, Shape::heavy_tails});
  problem.values = cloud(shape, rows, problem.dims, random);
  place(problem, choose);
  add_options(problem, choose, random);

  const std::size_t rank = choose.among({3, 0, 1, 6, 12, 40, 150});
  const double distance = neighbour_distance(problem, random() % rows, rank);
  const double nudge = reference::is_rounded(problem) ? 1.001 : 1;
  problem.eps = nudge * choose.among({distance, distance, std::nextafter(distance, 0.0)});
  if (!(problem.eps > 0 && problem.eps < infinity)) problem.eps = 1;

  while (choose.has(10) && !on_sphere(problem)) {
    double& target = problem.values[choose.bits(2) % problem.values.size()];
    const auto value = std::bit_cast<double>(choose.bits(8));
    if (std::isfinite(value)) target = value;
  }
  return problem;
}

Problem problem_from_seed(unsigned seed, std::size_t most_rows) {
  Random random(seed);
  std::vector<std::uint8_t> bytes(seed % 4 == 0 ? 80 : 30);
  for (auto& byte : bytes) byte = static_cast<std::uint8_t>(random());
  return problem_from_bytes(bytes, most_rows);
}

Problem clumps(std::size_t rows, std::size_t dims) {
  Random random(rows + dims);
  return {.values = cloud(Shape::clumps, rows, dims, random),
          .dims = dims,
          .eps = dims <= 3 ? 0.05 * std::pow(rows, -1.0 / static_cast<double>(dims))
                           : 0.015 * std::sqrt(dims),
          .min_pts = 5};
}

Problem as_features(const Problem& points, unsigned choice) {
  using enum dbscan::Metric;
  const auto pick = [&]<class T>(std::initializer_list<T> values) {
    const T value = values.begin()[choice % values.size()];
    choice /= static_cast<unsigned>(values.size());
    return value;
  };
  Problem problem = points;
  problem.settings.metric = pick({cosine, euclidean, manhattan, jaccard, hamming});
  problem.settings.p = 2;
  problem.settings.period.clear();
  problem.dims = pick({64U, 13U, 150U});
  const unsigned one_in = pick({2U, 12U});
  if (problem.has_flags() || problem.settings.metric == cosine) problem.eps = pick({0.0625, 0.25});

  // Each column cuts one axis into cells, and is set in a random few of them.
  problem.values.clear();
  for (std::size_t row = 0; row < points.rows(); ++row) {
    for (std::size_t column = 0; column < problem.dims; ++column) {
      const double value = points.row(row)[column % points.dims];
      const double cell =
          std::floor((value / points.eps / 8) + (0.37 * static_cast<double>(column)));
      const std::uint64_t bits = std::bit_cast<std::uint64_t>(cell);
      const std::uint64_t hash = ((bits ^ (bits >> 40U)) + column) * 0x9E3779B97F4A7C15U;
      const bool is_set = (hash >> 44U) % one_in == 0;
      problem.values.push_back(is_set && problem.has_flags() ? 1 : (is_set ? value : 0));
    }
  }
  return problem;
}
