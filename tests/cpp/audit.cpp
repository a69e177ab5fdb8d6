#include "audit.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "reference.hpp"

namespace {

using reference::Matrix;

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

void audit_cluster(std::ostream& report, const Problem& problem, const Matrix& apart) {
  if (has_close_tie(problem, apart, 0)) return;
  const dbscan::Result actual = problem.cluster();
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
    const bool no_direction = options.metric == dbscan::Metric::cosine &&
                              std::all_of(problem.row(row).begin(), problem.row(row).end(),
                                          [](double x) { return x == 0; });
    if (no_weight || no_direction) actual[row] = expected[row];
  }
  compare(report, "predict", actual, expected);
}

/// Checks both functions at eps, and on either side of one row's own k-distance.
void audit_choosing_eps(std::ostream& report, Problem problem, const Matrix& apart) {
  for (std::size_t row = 0; row < problem.real_times.size(); ++row) {
    if (!std::isfinite(problem.real_times[row])) problem.values[row * problem.dims] = NAN;
  }
  for (double& weight : problem.weights) weight = std::abs(weight);
  problem.real_times.clear();
  problem.integer_times.clear();
  problem.groups.clear();
  problem.settings.border = dbscan::Border::first;
  problem.settings.min_cluster_size = 1;

  const auto reach = dbscan::k_distances(problem.points(), problem.min_pts, problem.options());
  std::vector<double> eps_values = {problem.eps};
  if (const double own = reach.back(); std::isnormal(own)) {
    eps_values.insert(eps_values.end(), {own, std::nextafter(own, 0.0)});
  }
  const auto sweep =
      dbscan::sweep(problem.points(), eps_values, problem.min_pts, problem.options());
  for (std::size_t i = 0; i < eps_values.size(); ++i) {
    problem.eps = eps_values[i];
    const dbscan::Result expected =
        has_close_call(problem, apart) ? problem.cluster() : reference::cluster(problem, apart);
    std::vector<std::uint8_t> core(reach.size());
    for (std::size_t row = 0; row < core.size(); ++row)
      core[row] = reach[row] <= problem.eps ? 1 : 0;
    compare(report, "k_distances <= eps", core, expected.core);
    compare<std::int64_t>(report, "sweep's (n_clusters, n_core, n_noise)",
                          {sweep.n_clusters[i], sweep.n_core[i], sweep.n_noise[i]},
                          {static_cast<std::int64_t>(expected.n_clusters),
                           std::count(expected.core.begin(), expected.core.end(), 1),
                           std::count(expected.labels.begin(), expected.labels.end(), -1)});
  }
}

}  // namespace

std::string audit(const Problem& problem) {
  const Matrix apart = reference::distances(problem);
  std::ostringstream report;
  if (!has_close_call(problem, apart)) {
    audit_cluster(report, problem, apart);
    audit_predictor(report, problem, apart);
  }
  audit_choosing_eps(report, problem, apart);
  if (report.tellp() > 0) report << "for " << problem;
  return report.str();
}
