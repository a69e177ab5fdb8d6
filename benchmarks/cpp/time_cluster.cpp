// Clusters a file of raw doubles until the time budget is spent. With "hdbscan" in place of eps, it
// runs HDBSCAN. Prints the median seconds a call, and the number of clusters.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <dbscan/dbscan.hpp>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "read_values.hpp"

namespace {

constexpr std::int64_t min_cluster_size = 25;

void time_cluster(const std::vector<std::string>& arguments) {
  if (arguments.size() != 5) {
    throw std::invalid_argument("usage: time_cluster FILE DIMS EPS|hdbscan MIN_PTS SECONDS");
  }
  const std::vector<double> values = read_values<double>(arguments[0]);
  const std::size_t dims = std::stoul(arguments[1]);
  const dbscan::Points points(values.data(), values.size() / dims, dims);
  const bool is_hdbscan = arguments[2] == "hdbscan";
  const double eps = is_hdbscan ? 0 : std::stod(arguments[2]);
  const std::int64_t min_pts = std::stoll(arguments[3]);
  double budget = std::stod(arguments[4]);

  std::vector<double> times;
  std::size_t clusters = 0;
  while (times.empty() || budget > 0) {
    const auto start = std::chrono::steady_clock::now();
    clusters = is_hdbscan ? dbscan::hdbscan(points, min_cluster_size, min_pts).n_clusters
                          : dbscan::cluster(points, eps, min_pts).n_clusters;
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    times.push_back(taken.count());
    budget -= taken.count();
  }
  std::sort(times.begin(), times.end());
  std::cout << times[times.size() / 2] << ' ' << clusters << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  try {
    time_cluster({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
