// The CPU quota, read from folders laid out like Linux's /proc and /sys.

#include "parallel/cpus.hpp"

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <string>

namespace {

using Files = std::map<std::string, std::string>;

/// The quota of a system with these files, or 0 if there is none.
std::size_t quota_of(const std::string& mounts, const std::string& cgroups, Files files) {
  const auto root = std::filesystem::temp_directory_path() /
                    ("dbscan-cgroups-" + std::to_string(std::random_device()()));
  files["proc/self/mountinfo"] = "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n" + mounts;
  files["proc/self/cgroup"] = cgroups;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const auto quota = dbscan::detail::cpu_quota(root.string());
  std::filesystem::remove_all(root);
  return quota.value_or(0);
}

constexpr auto v2_mount = "30 22 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate";

}  // namespace

TEST_CASE("a cgroup v2 quota is rounded up to whole CPUs") {
  const auto in_container = [](const std::string& limit) {
    return quota_of(v2_mount, "0::/", {{"cg/cpu.max", limit}});
  };
  CHECK(in_container("200000 100000") == 2);
  CHECK(in_container("250000 100000") == 3);
  CHECK(in_container("1000 100000") == 1);
  for (const char* none : {"max 100000", "", "100000", "100000 0"}) CHECK(in_container(none) == 0);
}

TEST_CASE("the lowest quota of the enclosing cgroups holds") {
  const Files files{{"cg/pods/cpu.max", "800000 100000"},
                    {"cg/pods/a/cpu.max", "300000 100000"},
                    {"cg/pods/a/job:1/cpu.max", "max 100000"},
                    {"cg/pods/b/cpu.max", "1600000 100000"}};
  CHECK(quota_of(v2_mount, "0::/pods/a/job:1", files) == 3);
  CHECK(quota_of(v2_mount, "0::/pods/b", files) == 8);
  CHECK(quota_of(v2_mount, "0::/other", files) == 0);
}

TEST_CASE("a cgroup v1 quota is found in a container that sees only its own part") {
  const std::string mounts =
      "31 22 0:27 /docker/a /set ro master:9 - cgroup cgroup rw,cpuset\n"
      "32 22 0:28 /docker/a /cpu ro master:10 - cgroup cgroup rw,cpu,cpuacct\n" +
      std::string(v2_mount);
  Files files{{"set/cpu.cfs_quota_us", "100000"},    {"set/cpu.cfs_period_us", "100000"},
              {"cpu/cpu.cfs_quota_us", "400000"},    {"cpu/cpu.cfs_period_us", "100000"},
              {"cpu/job/cpu.cfs_quota_us", "40000"}, {"cpu/job/cpu.cfs_period_us", "20000"}};
  CHECK(quota_of(mounts, "5:cpuset:/docker/a/job\n4:cpu,cpuacct:/docker/a\n0::/", files) == 4);
  CHECK(quota_of(mounts, "5:cpuset:/docker/a\n4:cpu,cpuacct:/docker/a/job\n0::/", files) == 2);
  files["cpu/cpu.cfs_quota_us"] = "-1";
  CHECK(quota_of(mounts, "4:cpu,cpuacct:/docker/a", files) == 0);
}

TEST_CASE("a system with no cgroups has no quota") { CHECK(quota_of("", "", {}) == 0); }
