#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/dbscan.hpp>
#include <ostream>
#include <span>
#include <vector>

using Labels = std::vector<std::int64_t>;

/// The arguments of one call, and the arrays that they point to.
struct Problem {
  std::vector<double> values;
  std::size_t dims = 1;
  double eps = 1;
  std::int64_t min_pts = 2;
  /// Its pointers are null; `options` fills them from the arrays below.
  dbscan::Options settings;
  std::vector<double> weights;
  std::vector<double> real_times;
  std::vector<std::int64_t> integer_times;
  std::uint64_t time_eps = 0;
  std::vector<std::int64_t> groups;

  [[nodiscard]] std::size_t rows() const { return values.size() / dims; }
  [[nodiscard]] std::span<const double> row(std::size_t i) const {
    return std::span(values).subspan(i * dims, dims);
  }
  [[nodiscard]] dbscan::Points points() const { return {values.data(), rows(), dims}; }

  [[nodiscard]] bool has_flags() const {
    return settings.metric == dbscan::Metric::jaccard || settings.metric == dbscan::Metric::hamming;
  }

  [[nodiscard]] dbscan::Options options() const {
    dbscan::Options options = settings;
    if (!weights.empty()) options.weights = weights.data();
    if (!groups.empty()) options.groups = groups.data();
    if (!real_times.empty()) {
      options.times = dbscan::RealTimes{real_times.data(), static_cast<double>(time_eps)};
    }
    if (!integer_times.empty()) {
      options.times = dbscan::IntegerTimes{integer_times.data(), time_eps};
    }
    return options;
  }

  [[nodiscard]] dbscan::Result cluster() const {
    return dbscan::cluster(points(), eps, min_pts, options());
  }
};

inline std::ostream& operator<<(std::ostream& out, const Problem& problem) {
  const dbscan::Options& settings = problem.settings;
  out.precision(17);
  return out << problem.rows() << " x " << problem.dims << ", eps " << problem.eps << ", min_pts "
             << problem.min_pts << ", metric " << static_cast<int>(settings.metric) << ", p "
             << settings.p << ", border " << static_cast<int>(settings.border)
             << ", min_cluster_size " << settings.min_cluster_size << ", threads "
             << settings.threads << (settings.period.empty() ? "" : ", period")
             << (settings.nan == dbscan::Nan::noise ? ", nan" : "")
             << (problem.weights.empty() ? "" : ", weights")
             << (problem.real_times.empty() ? "" : ", real times")
             << (problem.integer_times.empty() ? "" : ", integer times")
             << (problem.groups.empty() ? "" : ", groups");
}

namespace dbscan {

inline bool operator==(const Result& a, const Result& b) {
  return a.labels == b.labels && a.core == b.core && a.n_clusters == b.n_clusters;
}

}  // namespace dbscan
