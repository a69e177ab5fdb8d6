#include "audit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <sstream>

#include "reference.hpp"

namespace {

using reference::Matrix;

bool is_zero(std::span<const double> row) {
  return std::all_of(row.begin(), row.end(), [](double x) { return x == 0; });
}

/// Whether both could be right values of one distance that rests on sines or powers.
bool is_close(const Problem& problem, double a, double b) {
  double slack = 0x1p-1072;
  if (problem.settings.metric == dbscan::Metric::haversine) slack = 1e-14;
  if (problem.settings.metric == dbscan::Metric::geo) slack = 1e-7;
  return std::abs(a - b) <= (1e-7 * b) + slack;
}

/// Whether rounding that the contract leaves open could change who is a neighbour.
bool has_close_call(const Problem& problem, const Matrix& apart) {
  return reference::is_rounded(problem) && std::any_of(apart.begin(), apart.end(), [&](auto& row) {
           return std::any_of(row.begin(), row.end(), [&](auto distance) {
             return is_close(problem, distance, problem.eps);
           });
         });
}

/// Whether such rounding could change which core row is nearest to some other row.
bool has_close_tie(const Problem& problem, const Matrix& apart, std::size_t guests) {
  if (!reference::is_rounded(problem) || problem.settings.border != dbscan::Border::nearest) {
    return false;
  }
  Problem cores_only = problem;
  cores_only.settings.min_cluster_size = 1;
  const dbscan::Result result = reference::cluster(cores_only, apart, guests);
  for (std::size_t row = 0; row < apart.size(); ++row) {
    if (result.core[row] != 0) continue;
    std::vector<std::pair<double, std::int64_t>> offers;
    for (std::size_t core = 0; core < apart.size(); ++core) {
      if (result.core[core] == 0 || !(apart[core][row] <= problem.eps)) continue;
      offers.emplace_back(apart[core][row], result.labels[core]);
    }
    std::sort(offers.begin(), offers.end());
    const auto tie = [&](auto a, auto b) {
      return a.second != b.second && is_close(problem, a.first, b.first);
    };
    if (std::adjacent_find(offers.begin(), offers.end(), tie) != offers.end()) return true;
  }
  return false;
}

template <class Value>
void compare(std::ostream& report, const char* what, const std::vector<Value>& actual,
             const std::vector<Value>& expected) {
  const auto [got, wanted] =
      std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end());
  if (actual.size() != expected.size()) {
    report << what << " has " << actual.size() << " values, not " << expected.size() << "; ";
  } else if (got != actual.end()) {
    report << what << '[' << got - actual.begin() << "] is " << +*got << ", not " << +*wanted
           << "; ";
  }
}

template <class Rows>
void audit_cluster(std::ostream& report, const Problem& problem, const Rows& rows,
                   const Matrix& apart) {
  if (has_close_tie(problem, apart, 0)) return;
  const dbscan::Result actual =
      dbscan::cluster(rows, problem.eps, problem.min_pts, problem.options());
  const dbscan::Result expected = reference::cluster(problem, apart);
  compare(report, "core", actual.core, expected.core);
  compare(report, "labels", actual.labels, expected.labels);
  compare<std::size_t>(report, "n_clusters", {actual.n_clusters}, {expected.n_clusters});
}

/// Fits the first three quarters of the rows, and predicts them all.
void audit_predictor(std::ostream& report, const Problem& problem, const Matrix& apart) {
  const std::size_t guests = problem.rows() / 4;
  if (has_close_tie(problem, apart, guests)) return;
  const dbscan::Points hosts(problem.values.data(), problem.rows() - guests, problem.dims);
  const dbscan::Options options = problem.options();
  const dbscan::Result fitted = dbscan::cluster(hosts, problem.eps, problem.min_pts, options);
  const dbscan::Predictor predictor(hosts, problem.eps, problem.min_pts, fitted.labels.data(),
                                    fitted.core.data(), options);
  Labels actual = predictor.predict(problem.points(), options);
  const Labels expected = reference::cluster(problem, apart, guests).labels;
  for (std::size_t row = 0; row < problem.rows(); ++row) {
    // Predict takes no weights, and cannot tell one zero row from another.
    const bool no_weight = !problem.weights.empty() && !std::isfinite(problem.weights[row]);
    const bool no_direction = options.metric == dbscan::Metric::cosine && is_zero(problem.row(row));
    if (no_weight || no_direction) actual[row] = expected[row];
  }
  compare(report, "predict", actual, expected);
}

/// Fits the first three quarters of the rows, and finds the nearest core point of all.
void audit_nearest(std::ostream& report, const Problem& problem, const Matrix& apart) {
  const dbscan::Points hosts(problem.values.data(), problem.rows() - (problem.rows() / 4),
                             problem.dims);
  const dbscan::Options options = problem.options();
  const dbscan::Result fitted = dbscan::cluster(hosts, problem.eps, problem.min_pts, options);
  const dbscan::Nearest found = dbscan::Predictor(hosts, problem.eps, problem.min_pts,
                                                  fitted.labels.data(), fitted.core.data(), options)
                                    .nearest(problem.points(), options);
  const auto agree = [&](double a, double b) {
    return a == b || (reference::is_rounded(problem) && is_close(problem, a, b));
  };
  for (std::size_t row = 0; row < problem.rows(); ++row) {
    // It takes no weights, and cannot tell a zero row of the cosine from any other zero row.
    if (!problem.weights.empty() && !std::isfinite(problem.weights[row])) continue;
    if (options.metric == dbscan::Metric::cosine && is_zero(problem.row(row))) continue;
    std::optional<double> least;
    for (std::size_t core = 0; core < hosts.rows; ++core) {
      if (fitted.core[core] == 0 || std::isnan(apart[row][core])) continue;
      if (reference::may_meet(problem, row, core))
        least = std::min(least.value_or(HUGE_VAL), apart[row][core]);
    }
    const auto core = static_cast<std::size_t>(found.rows[row]);
    const bool right = !least ? found.rows[row] == -1 && found.labels[row] == dbscan::noise
                              : core < hosts.rows && fitted.core[core] != 0 &&
                                    found.labels[row] == fitted.labels[core] &&
                                    agree(apart[row][core], *least) &&
                                    agree(found.distances[row], *least);
    if (!right) {
      report << "the nearest to row " << row << " is not " << found.rows[row] << " at "
             << found.distances[row] << ", but at " << least.value_or(HUGE_VAL) << "; ";
      return;
    }
  }
}

/// The most core points in one cluster.
std::int64_t largest_cluster(const dbscan::Result& result) {
  Labels sizes(result.n_clusters + 1);
  for (std::size_t row = 0; row < result.core.size(); ++row) {
    if (result.core[row] != 0) ++sizes[result.labels[row]];
  }
  return *std::max_element(sizes.begin(), sizes.end());
}

/// The labels of the core rows at one eps, by following the edges of the hierarchy.
Labels core_labels_at(const dbscan::Hierarchy& tree, double eps) {
  std::vector<std::size_t> parents(tree.core_distances.size());
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](std::size_t row) {
    while (parents[row] != row) row = parents[row] = parents[parents[row]];
    return row;
  };
  for (const dbscan::Edge& edge : tree.edges) {
    const std::size_t a = root(edge.a);
    const std::size_t b = root(edge.b);
    if (edge.weight <= eps) parents[std::max(a, b)] = std::min(a, b);
  }
  Labels labels(parents.size(), dbscan::noise);
  std::int64_t clusters = 0;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (tree.core_distances[row] <= eps)
      labels[row] = root(row) == row ? clusters++ : labels[root(row)];
  }
  return labels;
}

/// Checks `k_distances`, `hierarchy` and `sweep` at eps, and on either side of one row's own
/// k-distance and of one edge's weight.
template <class Rows>
void audit_every_eps(std::ostream& report, Problem problem, const Rows& rows, const Matrix& apart) {
  for (double& weight : problem.weights) weight = std::abs(weight);
  problem.settings.border = dbscan::Border::first;
  problem.settings.min_cluster_size = 1;
  const dbscan::Options options = problem.options();

  const auto k_distances = dbscan::k_distances(rows, problem.min_pts, options);
  const dbscan::Hierarchy tree = dbscan::hierarchy(rows, problem.min_pts, options);
  compare(report, "core_distances", tree.core_distances, k_distances);
  std::vector<double> eps_values = {problem.eps};
  const double weight = tree.edges.empty() ? 0 : tree.edges[tree.edges.size() * 19 / 20].weight;
  for (const double own : {k_distances.back(), weight}) {
    if (std::isnormal(own) && !(problem.has_flags() && own >= 1))
      eps_values.insert(eps_values.end(), {own, std::nextafter(own, 0.0)});
  }

  // A sweep of few values clusters at each, and one of many goes through the hierarchy.
  std::vector<double> many_values = eps_values;
  many_values.resize(100 + std::min<std::size_t>(problem.min_pts, 1000), problem.eps);
  const auto sweep = dbscan::sweep(rows, many_values, problem.min_pts, options);
  const auto single = dbscan::sweep(rows, {problem.eps}, problem.min_pts, options);
  const auto counts = [](const dbscan::Sweep& found, std::size_t i) {
    return Labels{found.n_clusters[i], found.n_core[i], found.n_noise[i], found.n_largest[i]};
  };
  compare(report, "the counts of a sweep of one value", counts(single, 0), counts(sweep, 0));

  for (std::size_t i = 0; i < eps_values.size(); ++i) {
    problem.eps = eps_values[i];
    dbscan::Result expected =
        has_close_call(problem, apart) ? problem.cluster() : reference::cluster(problem, apart);
    compare(report, "sweep's (n_clusters, n_core, n_noise, n_largest)", counts(sweep, i),
            {static_cast<std::int64_t>(expected.n_clusters),
             std::count(expected.core.begin(), expected.core.end(), 1),
             std::count(expected.labels.begin(), expected.labels.end(), dbscan::noise),
             largest_cluster(expected)});
    for (std::size_t row = 0; row < problem.rows(); ++row) {
      if (expected.core[row] == 0) expected.labels[row] = dbscan::noise;
    }
    compare(report, "the hierarchy's labels", core_labels_at(tree, problem.eps), expected.labels);
  }
}

}  // namespace

std::string audit(const Problem& problem) {
  const Matrix apart = reference::distances(problem);
  std::ostringstream report;
  if (!has_close_call(problem, apart)) {
    audit_cluster(report, problem, problem.points(), apart);
    audit_predictor(report, problem, apart);
  }
  audit_nearest(report, problem, apart);
  audit_every_eps(report, problem, problem.points(), apart);
  if (report.tellp() > 0) report << "for " << problem;
  return report.str();
}

std::string audit_features(const Problem& problem) {
  const Matrix apart = reference::distances(problem);
  std::ostringstream report;
  const auto audit_rows = [&](const dbscan::Features& rows) {
    audit_cluster(report, problem, rows, apart);
    audit_every_eps(report, problem, rows, apart);
  };

  std::vector<std::int32_t> starts = {0};
  std::vector<std::int32_t> columns;
  std::vector<double> values;
  const std::size_t row_bytes = (problem.dims + 7) / 8;
  std::vector<std::uint8_t> bytes(problem.rows() * row_bytes);
  for (std::size_t row = 0; row < problem.rows(); ++row) {
    for (std::size_t column = 0; column < problem.dims; ++column) {
      if (problem.row(row)[column] == 0) continue;
      columns.push_back(static_cast<std::int32_t>(column));
      values.push_back(problem.row(row)[column]);
      bytes[(row * row_bytes) + (column / 8)] |= 0x80U >> (column % 8);
    }
    starts.push_back(static_cast<std::int32_t>(values.size()));
  }

  audit_rows(dbscan::Sparse<std::int32_t, double>{starts.data(), columns.data(), values.data(),
                                                  problem.rows(), problem.dims, values.size()});
  if (report.tellp() > 0) report << "as sparse rows; ";
  if (problem.has_flags()) {
    dbscan::Bits bits(bytes.data(), problem.rows(), row_bytes);
    bits.columns = problem.dims;
    audit_rows(bits);
  }
  if (report.tellp() > 0) report << "for " << problem;
  return report.str();
}
