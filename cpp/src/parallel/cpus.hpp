#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace dbscan::detail {

/// How many threads a call uses if the caller does not say: the CPUs that the process may run on,
/// capped by its CPU quota and by the environment variable OMP_NUM_THREADS.
std::size_t default_threads();

/// How many CPUs' worth of time Linux's control groups (cgroups) allow the process, rounded up, if
/// they set a limit. This is what `docker --cpus` sets. `root` is put before every path that is
/// read, so that a test can supply a folder of its own.
std::optional<std::size_t> cpu_quota(const std::string& root = "");

}  // namespace dbscan::detail
