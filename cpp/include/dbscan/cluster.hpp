#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <vector>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

namespace dbscan {

/// The label of a point that is in no cluster.
inline constexpr std::int64_t noise = -1;

struct Result {
  /// One a row. Clusters are numbered from 0, in the order of their lowest core row.
  std::vector<std::int64_t> labels;
  /// One a row: 1 for a core point, else 0.
  std::vector<std::uint8_t> core;
  std::size_t n_clusters = 0;
};

/// The caller's own buffers, each with room for one value a row. `core` may be null.
struct Output {
  std::int64_t* labels = nullptr;
  std::uint8_t* core = nullptr;
};

/// Clusters `points`. Two points are neighbours if they are at most `eps` apart, and a point is
/// core if it has at least `min_pts` neighbours, itself included.
///
/// Throws std::invalid_argument for bad input, std::bad_alloc if memory runs out, and `Cancelled`.
/// If a thread cannot start, the call goes on with fewer. Calls may run concurrently.
Result cluster(const Points& points, double eps, std::int64_t min_pts, const Options& options = {});

/// The same, into the caller's buffers. Returns the number of clusters.
std::size_t cluster_into(Output output, const Points& points, double eps, std::int64_t min_pts,
                         const Options& options = {});

/// The same, for `n` adjacent rows of `dims` floats or doubles.
template <class Real>
Result cluster(const Real* data, std::size_t n, std::size_t dims, double eps, std::int64_t min_pts,
               const Options& options = {}) {
  return cluster(Points(data, n, dims), eps, min_pts, options);
}

/// The vector instructions in use: "avx512", "avx2", "sse2" or "neon". The environment variable
/// DBSCAN_SIMD, set to one of these, caps the choice. Labels never depend on it.
const char* instruction_set();

}  // namespace dbscan

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
