#include "parallel/cpus.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

namespace dbscan::detail {
namespace {

constexpr std::size_t unlimited = SIZE_MAX;

enum class Cgroups : std::uint8_t { v1, v2 };

/// Whether a list with commas between its items has the item "cpu".
bool lists_cpu(const std::string& list) {
  return ("," + list + ",").find(",cpu,") != std::string::npos;
}

/// The limit that one cgroup sets. Where there is none, v1 has the quota -1 and v2 the word "max".
std::size_t quota_in(const std::string& folder, Cgroups version) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (version == Cgroups::v2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<std::size_t>(((quota - 1) / period) + 1) : unlimited;
}

/// The path of the process's cgroup. Each line of the file reads `id:controllers:path`, and the
/// line of v2 names no controllers.
std::string own_cgroup(const std::string& root, Cgroups version) {
  std::ifstream file(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') &&
         std::getline(file, path)) {
    if (version == Cgroups::v2 ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return "/";
}

/// The lowest limit from the process's cgroup up to `top`, the cgroup that is mounted at `folder`.
/// A container often sees only its own part of the hierarchy, so `top` need not be the root.
std::size_t lowest_quota(const std::string& folder, const std::string& top, const std::string& own,
                         Cgroups version) {
  std::size_t lowest = quota_in(folder, version);
  const std::string prefix = top == "/" ? top : top + "/";
  if (!own.starts_with(prefix)) return lowest;
  for (std::string below = own.substr(prefix.size() - 1); below.size() > 1;
       below.erase(below.rfind('/'))) {
    lowest = std::min(lowest, quota_in(folder + below, version));
  }
  return lowest;
}

/// Reading the quota costs as much as clustering thousands of points, so it is read at most once a
/// second. There is no lock for `fork` to leave held: threads that race both read it.
[[maybe_unused]] std::size_t recent_cpu_quota() {
  using Clock = std::chrono::steady_clock;
  static constinit std::atomic<std::size_t> quota = unlimited;
  static constinit std::atomic<Clock::time_point> expiry = Clock::time_point::min();
  if (const auto now = Clock::now(); now >= expiry.load()) {
    quota = cpu_quota().value_or(unlimited);
    expiry = now + std::chrono::seconds(1);
  }
  return quota;
}

std::size_t usable_cpus() {
#ifdef __linux__
  cpu_set_t allowed;
  const std::size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                               ? static_cast<std::size_t>(CPU_COUNT(&allowed))
                               : std::thread::hardware_concurrency();
  return std::clamp<std::size_t>(cpus, 1, recent_cpu_quota());
#else
  return std::max(1U, std::thread::hardware_concurrency());
#endif
}

}  // namespace

// A line of the mount table has an id, a parent's id, a device, the path that is mounted and the
// folder where it appears. After a dash come the type of file system, a source and the options.
std::optional<std::size_t> cpu_quota(const std::string& root) {
  std::size_t lowest = unlimited;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::size_t dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    std::string skipped;
    std::string top;
    std::string folder;
    std::string type;
    std::string options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> top >> folder;
    std::istringstream(line.substr(dash)) >> skipped >> type >> skipped >> options;
    const Cgroups version = type == "cgroup2" ? Cgroups::v2 : Cgroups::v1;
    if (version == Cgroups::v1 && !lists_cpu(options)) continue;
    lowest = std::min(lowest, lowest_quota(root + folder, top, own_cgroup(root, version), version));
  }
  return lowest != unlimited ? std::optional(lowest) : std::nullopt;
}

std::size_t default_threads() {
  const char* text = std::getenv("OMP_NUM_THREADS");
  const std::size_t cap = text != nullptr ? std::strtoul(text, nullptr, 10) : 0;
  return cap > 0 ? std::min(cap, usable_cpus()) : usable_cpus();
}

}  // namespace dbscan::detail
