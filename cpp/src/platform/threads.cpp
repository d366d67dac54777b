#include "platform/threads.hpp"

#include <algorithm>

#include "isogrove/forest.hpp"
#include "platform/cpu.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

// LLVM's runtime, whose header defines KMP_VERSION_MAJOR, survives a fork by itself.
#if defined(_OPENMP) && defined(__ELF__) && !defined(KMP_VERSION_MAJOR)
#include <pthread.h>
#pragma weak omp_pause_resource_all
#define ISOGROVE_GUARD_FORK
#endif

namespace isogrove {
namespace {

// Waking a team costs tens of microseconds, so each thread should have several times that to do.
constexpr double kNanosecondsForThread = 100e3;
constexpr auto kPollEvery = std::chrono::milliseconds(100);

thread_local bool is_worker = false;

#ifdef ISOGROVE_GUARD_FORK
// libgomp hangs in a forked child that inherits a thread pool, so the pool is shut down before the
// fork. Where the runtime cannot do that, the child stays serial.
bool pool_was_shut = false;
bool in_stranded_child = false;

void before_fork() {
  pool_was_shut = omp_pause_resource_all != nullptr && omp_pause_resource_all(omp_pause_soft) == 0;
}
void in_child() { in_stranded_child = in_stranded_child || !pool_was_shut; }

[[maybe_unused]] const int kForkGuard = pthread_atfork(before_fork, nullptr, in_child);
#endif

}  // namespace

bool has_openmp() {
#ifdef _OPENMP
  return true;
#else
  return false;
#endif
}

int thread_count(int requested) {
  int allowed = 1;
#ifdef _OPENMP
  // Under OMP_PROC_BIND or OMP_PLACES the runtime pins this thread to one place, and only the
  // runtime still knows how many CPUs the process began with.
  const bool pinned = omp_get_proc_bind() != omp_proc_bind_false;
  const int cpus = pinned ? omp_get_num_procs() : platform::affinity_cpus();
  allowed = std::min({omp_get_max_threads(), cpus, platform::quota_cpus()});
#endif
#ifdef ISOGROVE_GUARD_FORK
  if (in_stranded_child) allowed = 1;
#endif
  if (requested < 0) return std::max(1, allowed + 1 + requested);
  return requested == 0 ? allowed : std::min(requested, allowed);
}

namespace platform {

Tasks::Tasks(std::size_t count, double nanoseconds, const Run& run)
    : run_(run), count_(count), polls_(run.poll && nanoseconds > kNanosecondsForThread) {
  const double useful = std::min(static_cast<double>(count), nanoseconds / kNanosecondsForThread);
  if (useful >= 2 && run.threads != 1) {
    threads_ = static_cast<int>(std::min<double>(useful, thread_count(run.threads)));
  }
  if (polls_) polled_ = Clock::now();
}

void Tasks::run(const std::function<void()>& worker) {
  if (threads_ == 1) {
    worker();
    return;
  }
#ifdef _OPENMP
#pragma omp parallel num_threads(threads_)
  {
    is_worker = omp_get_thread_num() != 0;
    try {
      worker();
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }
#endif
  if (error_) std::rethrow_exception(error_);
}

bool Tasks::next(std::size_t& task) {
  task = next_.fetch_add(1, std::memory_order_relaxed);
  return task < count_ && !stopped();
}

bool Tasks::stopped() {
  if (polls_ && (threads_ == 1 || !is_worker) && Clock::now() - polled_ > kPollEvery) {
    run_.poll();
    polled_ = Clock::now();
  }
  return failed_.load(std::memory_order_relaxed);
}

}  // namespace platform
}  // namespace isogrove
