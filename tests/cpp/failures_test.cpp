// Running out of memory at any point is a clean error, running out of threads is no error at all,
// and a call stays within its stated memory. This is a program of its own, because it replaces
// operator new.

#include <doctest/doctest.h>
#include <malloc.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <functional>
#include <new>
#include <system_error>
#include <thread>

#include "random_problem.hpp"

namespace {

enum class Shortage : std::uint8_t { memory, threads };

// The shortage begins when this many more allocations have been made. It is negative outside tests.
std::atomic<std::int64_t> countdown = -1;
std::atomic<Shortage> shortage = Shortage::memory;
std::atomic<std::int64_t> live_blocks = 0;
std::atomic<std::size_t> live_bytes = 0;
std::atomic<std::size_t> peak_bytes = 0;

void set_stack_size(std::size_t bytes) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

void* allocate(std::size_t bytes, std::size_t alignment) {
  if (countdown-- == 0) {
    if (shortage == Shortage::memory) throw std::bad_alloc();
    set_stack_size(std::size_t{1} << 60U);  // A std::thread allocates just before it starts.
  }
  void* block = nullptr;
  if (posix_memalign(&block, alignment, bytes) != 0) throw std::bad_alloc();
  ++live_blocks;
  const std::size_t live = live_bytes += malloc_usable_size(block);
  for (std::size_t peak = peak_bytes; peak < live;) peak_bytes.compare_exchange_weak(peak, live);
  return block;
}

void release(void* block) {
  if (block == nullptr) return;
  --live_blocks;
  live_bytes -= malloc_usable_size(block);
  std::free(block);
}

/// Starts the shortage at the first allocation, then at the second, and so on. Each attempt must
/// throw std::bad_alloc or give the right answer, and must free all that it took. Returns how many
/// threw.
int count_failures(Shortage kind, const std::function<Labels()>& call, const Labels& expected) {
  shortage = kind;
  int errors = 0;
  bool reached = true;
  // Past the first few hundred allocations, which repeat, the steps grow.
  for (std::int64_t first = 0; reached; first += 1 + (first * first / 40'000)) {
    const std::int64_t blocks_before = live_blocks;
    bool right = true;
    bool failed = false;
    countdown = first;
    try {
      right = call() == expected;
    } catch (const std::bad_alloc&) {
      failed = true;
    }
    reached = countdown.exchange(-1) < 0;
    const std::int64_t leaked = live_blocks - blocks_before;
    set_stack_size(std::size_t{1} << 23U);
    CAPTURE(first);
    REQUIRE(right);
    REQUIRE(leaked == 0);
    errors += failed ? 1 : 0;
    if (kind == Shortage::threads && first == 16) break;  // Threads are the first thing to start.
  }
  return errors;
}

void check_shortages(const std::function<Labels()>& call) {
  const Labels expected = call();
  CHECK(count_failures(Shortage::memory, call, expected) > 0);
  CHECK(count_failures(Shortage::threads, call, expected) == 0);
}

/// Checks the most memory that `call` holds at one time, its result included. It may have
/// `extra_each` bytes a row beyond the bound for `cluster`.
void check_memory(const Problem& problem, std::size_t extra_each,
                  const std::function<void()>& call) {
  const std::size_t before = peak_bytes = live_bytes.load();
  call();
  const std::size_t peak = peak_bytes - before;
  INFO(problem);
  CHECK(peak > 8 * problem.rows());
  CHECK(peak <= (problem.rows() * (32 + (8 * problem.dims) + extra_each)) + 16'000'000);
}

/// Large enough for the engine to start threads, on each of its routes.
std::vector<Problem> problems() {
  std::vector<Problem> all = {clumps(20'000, 2), clumps(6'000, 6), clumps(2'000, 48)};
  for (Problem& problem : all) problem.settings.threads = 3;
  return all;
}

}  // namespace

void* operator new(std::size_t bytes) { return allocate(bytes, alignof(std::max_align_t)); }
void* operator new[](std::size_t bytes) { return operator new(bytes); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, std::max(static_cast<std::size_t>(alignment), sizeof(void*)));
}
void operator delete(void* block) noexcept { release(block); }
void operator delete[](void* block) noexcept { release(block); }
void operator delete(void* block, std::size_t) noexcept { release(block); }
void operator delete[](void* block, std::size_t) noexcept { release(block); }
void operator delete(void* block, std::align_val_t) noexcept { release(block); }
void operator delete(void* block, std::size_t, std::align_val_t) noexcept { release(block); }

TEST_CASE("no thread starts under the shortage of threads") {
  set_stack_size(std::size_t{1} << 60U);
  CHECK_THROWS_AS(std::thread([] {}).join(), std::system_error);
  set_stack_size(std::size_t{1} << 23U);
}

TEST_CASE("cluster") {
  for (const Problem& problem : problems())
    check_shortages([&] { return problem.cluster().labels; });
}

TEST_CASE("cluster with options") {
  Problem problem = problems().front();
  problem.weights.assign(problem.rows(), 0.7);
  problem.groups.assign(problem.rows(), 1);
  problem.settings.period = {1};
  problem.settings.border = dbscan::Border::nearest;
  problem.settings.min_cluster_size = 20;
  check_shortages([&] { return problem.cluster().labels; });
}

TEST_CASE("predict, k_distances and sweep") {
  const Problem problem = problems().front();
  const dbscan::Points points = problem.points();
  const dbscan::Options options = problem.options();
  const dbscan::Result fitted = problem.cluster();
  check_shortages([&] {
    return dbscan::Predictor(points, problem.eps, 5, fitted.labels.data(), fitted.core.data(),
                             options)
        .predict(points, options);
  });
  check_shortages([&] {
    return Labels{static_cast<std::int64_t>(1e9 * dbscan::k_distances(points, 5, options).back())};
  });
  check_shortages([&] { return dbscan::sweep(points, {problem.eps}, 5, options).n_noise; });
}

TEST_CASE("precomputed") {
  const std::vector<float> zeros(1'000'000);
  dbscan::Options options;
  options.threads = 3;
  options.min_cluster_size = 2;
  check_shortages([&] {
    return dbscan::cluster_precomputed(dbscan::Points(zeros.data(), 1000, 1000), 1, 2, options)
        .labels;
  });
}

TEST_SUITE_BEGIN("memory");

// The padding that aligns large blocks is counted too, though it is only address space.
TEST_CASE("cluster and k_distances stay within the stated memory") {
  for (Problem problem : {clumps(1'000'000, 2), clumps(100'000, 6), clumps(10'000, 256)}) {
    problem.settings.threads = 8;
    check_memory(problem, 0, [&] { (void)problem.cluster(); });
    check_memory(problem, 0, [&] { dbscan::k_distances(problem.points(), 5, problem.options()); });
    problem.eps *= 100;
    check_memory(problem, 0, [&] { (void)problem.cluster(); });
  }
}

TEST_CASE("the hierarchy stays within the stated memory") {
  for (Problem problem : {clumps(300'000, 2), clumps(5'000, 256)}) {
    problem.settings.threads = 8;
    constexpr std::size_t min_pts = 10;
    check_memory(problem, 96 + (8 * min_pts),
                 [&] { dbscan::hierarchy(problem.points(), min_pts, problem.options()); });
  }
}

TEST_SUITE_END();
