// Finds the obstacles in a made-up LiDAR scan, then asks which one a new return belongs to.

#include <cmath>
#include <cstdint>
#include <dbscan/dbscan.hpp>
#include <exception>
#include <iostream>
#include <vector>

namespace {

struct Return {
  float x, y, z;
  std::uint16_t intensity;
};

/// Three posts, 5 m apart, and one stray return.
std::vector<Return> scan() {
  std::vector<Return> returns;
  for (const float post : {0.0F, 5.0F, 10.0F}) {
    for (int step = 0; step < 500; ++step) {
      const auto turn = static_cast<float>(step);
      returns.push_back({post + (0.2F * std::cos(turn)), 0.2F * std::sin(turn), turn / 250, 900});
    }
  }
  returns.push_back({2.5F, 7, 1, 40});
  return returns;
}

/// The library reads x, y and z in place, and steps over the rest of each struct.
dbscan::Points view(const std::vector<Return>& returns) {
  return {&returns.front().x, returns.size(), 3, sizeof(Return)};
}

}  // namespace

int main() try {
  const std::vector<Return> returns = scan();
  const double eps = 0.3;
  const int min_pts = 5;
  dbscan::Options options;
  options.min_cluster_size = 50;

  const dbscan::Result result = dbscan::cluster(view(returns), eps, min_pts, options);
  std::cout << result.n_clusters << " obstacles; the stray return has label "
            << result.labels.back() << '\n';

  const dbscan::Predictor predictor(view(returns), eps, min_pts, result.labels.data(),
                                    result.core.data(), options);
  const std::vector<Return> later = {{5.1F, 0.1F, 1, 850}};
  std::cout << "the new return is on obstacle " << predictor.predict(view(later)).front() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
