#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <variant>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace dbscan {

enum class Metric : std::uint8_t {
  euclidean,
  manhattan,
  chebyshev,
  minkowski,  ///< With the power `Options::p`.
  cosine,     ///< One minus the cosine. A zero row is at 1 from every other row.
  geo,  ///< Latitude and longitude in degrees; eps, and any third column of height, in metres.
  haversine,  ///< Latitude, longitude and eps in radians.
  jaccard,    ///< Among the columns where either row is not 0, the share where only one is not.
  hamming,    ///< The share of columns that differ.
};

/// Which cluster a border point joins.
enum class Border : std::uint8_t {
  first,    ///< The lowest-numbered one that it touches.
  noise,    ///< None: this is DBSCAN*.
  nearest,  ///< Its nearest core point's. Ties go to the smallest coordinates, then time.
};

/// What becomes of a row whose coordinates, weight or time hold a NaN or an infinity.
enum class Nan : std::uint8_t { raise, noise };

/// One time a row. Neighbours must be at most `eps` apart in time.
struct RealTimes {
  const double* values = nullptr;
  double eps = 0;
};

/// The same for whole numbers, such as nanoseconds, which are compared without rounding.
struct IntegerTimes {
  const std::int64_t* values = nullptr;
  std::uint64_t eps = 0;
};

using Times = std::variant<std::monostate, RealTimes, IntegerTimes>;

/// Everything but eps and min_pts. Each pointer is null, or has one value a row.
struct Options {
  Metric metric = Metric::euclidean;
  /// The power of `Metric::minkowski`, from 1 to infinity.
  double p = 2;
  /// Box lengths: none, one for all axes, or one each. Infinity leaves an axis open.
  std::vector<double> period;
  /// A point is core if the exact sum of its neighbours' weights, rounded once, reaches min_pts.
  const double* weights = nullptr;
  Times times;
  /// Only rows with the same key can be neighbours.
  const std::int64_t* groups = nullptr;
  Border border = Border::first;
  /// Clusters with fewer rows, borders included, become noise.
  std::size_t min_cluster_size = 1;
  Nan nan = Nan::raise;
  /// At most this many threads. 0 means the CPUs that the process may use, capped by its
  /// container's CPU quota and by the environment variable OMP_NUM_THREADS.
  unsigned threads = 0;
  /// Takes the fraction done, on the calling thread, about 20 times a second and with 1 at the
  /// end. Returning false throws `Cancelled` from the call; its own exceptions pass through.
  std::function<bool(double)> progress;
};

/// Thrown when `Options::progress` returns false.
class Cancelled : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "clustering was cancelled"; }
};

}  // namespace dbscan

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
