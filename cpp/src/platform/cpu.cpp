#include "platform/cpu.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <fstream>
#include <string>

#ifdef __linux__
#include <sched.h>
#endif

namespace isogrove::platform {
namespace {

namespace fs = std::filesystem;

// Version 2 has "quota period" or "max period" in one file; version 1 has two, and -1 for no limit.
int quota_in(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (!(quota > 0 && period > 0)) return INT_MAX;
  return static_cast<int>(std::clamp(quota / period + 0.5, 1.0, 1e6));
}

}  // namespace

int cgroup_cpus(const fs::path& root) {
  int cpus = INT_MAX;
  std::ifstream groups(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    // Every ancestor's limit binds too, and a container sees its own group at the top.
    fs::path group = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
    cpus = std::min(cpus, quota_in(group));
    for (const fs::path& part : fs::path(path).relative_path()) {
      cpus = std::min(cpus, quota_in(group /= part));
    }
  }
  return cpus;
}

int affinity_cpus() {
#ifdef __linux__
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
#endif
  return INT_MAX;
}

int quota_cpus() {
#ifdef __linux__
  // A quota can change, but reading it takes tens of microseconds: once a second is enough.
  static std::atomic<int> quota{INT_MAX};
  static std::atomic<long long> read_at{-1};
  const auto now = std::chrono::steady_clock::now().time_since_epoch() / std::chrono::seconds(1);
  if (read_at != now) {
    quota = cgroup_cpus("/");
    read_at = now;
  }
  return quota;
#else
  return INT_MAX;
#endif
}

}  // namespace isogrove::platform
