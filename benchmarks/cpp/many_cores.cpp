// Runs the schedule of many threads on one core, and prints the CPU time of each part of it.
//
// This program defines the functions of the engine's `Team` itself, so the linker leaves the real
// ones in the static library. The engine plans for the given number of threads, and none starts.
//
// It makes a call for each thread count, and prints a line of JSON for it. For each parallel loop,
// that has the seconds of serial work before the loop and then the seconds of each piece. The
// serial work at the end comes last.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <dbscan/dbscan.hpp>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "parallel/team.hpp"
#include "read_values.hpp"

namespace {

/// The CPU time of this thread, which leaves out whatever else the machine is doing.
double cpu_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + (1e-9 * static_cast<double>(now.tv_nsec));
}

double last_lap = 0;
std::vector<std::vector<double>> loops;

double lap() {
  const double now = cpu_seconds();
  return now - std::exchange(last_lap, now);
}

void print_loops() {
  for (const char* before_loop = "["; const std::vector<double>& loop : loops) {
    std::cout << std::exchange(before_loop, ",");
    for (const char* before = "["; const double seconds : loop) {
      std::cout << std::exchange(before, ",") << seconds;
    }
    std::cout << ']';
  }
  std::cout << "]\n";
}

template <class T>
void measure(const std::vector<std::string>& arguments) {
  const std::vector<T> values = read_values<T>(arguments[0]);
  const std::size_t dims = std::stoul(arguments[2]);
  const dbscan::Points points(values.data(), values.size() / dims, dims);
  dbscan::Options options;
  options.metric = arguments[3] == "cosine" ? dbscan::Metric::cosine : dbscan::Metric::euclidean;
  const double eps = std::stod(arguments[4]);
  const std::int64_t min_pts = std::stoll(arguments[5]);
  for (std::size_t i = 6; i < arguments.size(); ++i) {
    options.threads = static_cast<unsigned>(std::stoul(arguments[i]));
    loops.clear();
    lap();
    dbscan::detail::Buffer<std::int64_t> labels(points.rows);  // Not yet written, like NumPy's.
    dbscan::cluster_into({labels.data()}, points, eps, min_pts, options);
    loops.push_back({lap()});
    print_loops();
  }
}

}  // namespace

namespace dbscan::detail {

Team::Team(const Options& options, std::size_t useful)
    : progress_(options.progress), size_(std::clamp<std::size_t>(useful, 1, options.threads)) {}

Team::~Team() = default;

void Team::checkpoint() {}

// The shares of the members run one after another.
// NOLINTNEXTLINE(readability-make-member-function-const): the real one is not const.
void Team::run(const Loop& loop) {
  std::vector<double> seconds{lap()};
  const std::size_t pieces = (loop.count + loop.grain - 1) / loop.grain;
  const std::size_t shares = loop.order == Order::backwards_as_a_whole ? 1 : size_;
  seconds.reserve(1 + pieces);
  for (std::size_t share = 0; share < shares; ++share) {
    const std::size_t first = pieces * share / shares;
    const std::size_t last = pieces * (share + 1) / shares;
    for (std::size_t i = first; i < last; ++i) {
      const std::size_t piece = loop.order == Order::forwards ? i : first + last - 1 - i;
      loop.call(loop.work, piece * loop.grain, std::min((piece + 1) * loop.grain, loop.count));
      seconds.push_back(lap());
    }
  }
  loops.push_back(std::move(seconds));
}

}  // namespace dbscan::detail

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() < 7) {
      throw std::invalid_argument(
          "usage: many_cores FILE float32|float64 DIMS euclidean|cosine EPS MIN_PTS THREADS...");
    }
    arguments[1] == "float32" ? measure<float>(arguments) : measure<double>(arguments);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
