// How much of the processor this process may have.
#pragma once

#include <filesystem>

namespace isogrove::platform {

/// The CPUs in the calling thread's affinity mask.
int affinity_cpus();

/// The process's `cgroup_cpus`, as of the last second.
int quota_cpus();

/// The CPUs' worth of time that the process's cgroups allow, at least 1; INT_MAX if there is no
/// limit. `root` is where proc/ and sys/ are.
int cgroup_cpus(const std::filesystem::path& root);

}  // namespace isogrove::platform
