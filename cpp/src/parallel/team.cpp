#include "parallel/team.hpp"

#include <cmath>
#include <cstdlib>

#ifdef __linux__
#include <sched.h>
#endif

namespace dbscan::detail {
namespace {

using Clock = std::chrono::steady_clock;

// Loops follow each other within microseconds, and waking a thread costs tens of them.
constexpr auto spin_time = std::chrono::microseconds(300);
constexpr std::uint32_t open = 1U << 31U;
constexpr std::size_t most_threads = 1024;

/// Unwinds a member after another has failed.
struct Abandoned : std::exception {};

std::size_t usable_cpus() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

std::size_t default_threads() {
  const char* text = std::getenv("OMP_NUM_THREADS");
  const std::size_t cap = text != nullptr ? std::strtoul(text, nullptr, 10) : 0;
  return cap > 0 ? std::min(cap, usable_cpus()) : usable_cpus();
}

/// Whether `ready` came true within a short busy wait.
template <class Ready>
bool spin_until(const Ready& ready) {
  if (ready()) return true;
  for (const auto deadline = Clock::now() + spin_time; Clock::now() < deadline;) {
    if (ready()) return true;
    std::this_thread::yield();
  }
  return false;
}

}  // namespace

Team::Team(const Options& options, std::size_t useful) : progress_(options.progress) {
  std::size_t members = std::min(useful, most_threads);
  if (members > 1)
    members = std::min(members, options.threads > 0 ? options.threads : default_threads());
  shares_ = std::vector<Share>(std::max<std::size_t>(members, 1));
  helpers_.reserve(shares_.size() - 1);
  try {
    while (size() < members) helpers_.emplace_back([this, member = size()] { serve(member); });
  } catch (...) {
    dismiss();
    throw;
  }
}

Team::~Team() { dismiss(); }

void Team::dismiss() noexcept {
  if (helpers_.empty()) return;
  dismissed_ = true;
  ++round_;
  round_.notify_all();
  for (auto& helper : helpers_) helper.join();
}

void Team::run(const Loop& loop) {
  loop_ = loop;
  const std::size_t pieces = (loop.count + loop.grain - 1) / loop.grain;
  const bool shared = !helpers_.empty() && pieces > 1;
  share_count_ = shared && loop.order != Order::backwards_as_a_whole ? size() : 1;
  for (std::size_t i = 0; i < share_count_; ++i) {
    shares_[i].first = pieces * i / share_count_;
    shares_[i].size = (pieces * (i + 1) / share_count_) - shares_[i].first;
    shares_[i].taken.store(0, std::memory_order_relaxed);
  }
  if (shared) {
    seats_ = open;
    ++round_;
    round_.notify_all();
  }
  take_pieces(0);
  if (shared) await_helpers();
  progress_.end_loop();
  if (failed_) {
    failed_ = false;
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

// A helper takes a seat only while the loop is open, so the caller never waits for one that the
// system has not yet scheduled.
void Team::serve(std::size_t member) {
  for (std::uint32_t seen = 0;;) {
    if (!spin_until([&] { return round_ != seen; })) round_.wait(seen);
    seen = round_;
    if (dismissed_) return;
    std::uint32_t seats = seats_;
    while ((seats & open) != 0 && !seats_.compare_exchange_weak(seats, seats + 1)) {
    }
    if ((seats & open) == 0) continue;
    take_pieces(member);
    --seats_;
  }
}

void Team::take_pieces(std::size_t member) noexcept {
  try {
    for (std::size_t i = 0; i < share_count_; ++i) {
      Share& share = shares_[(member + i) % share_count_];
      while (share.taken < share.size) {
        const std::size_t n = share.taken++;
        if (n >= share.size) break;
        if (share.first + n > 0) checkpoint();
        const std::size_t piece =
            share.first + (loop_.order == Order::forwards ? n : share.size - 1 - n);
        loop_.call(loop_.work, piece * loop_.grain,
                   std::min((piece + 1) * loop_.grain, loop_.count));
      }
    }
  } catch (...) {
    fail();
  }
}

void Team::await_helpers() {
  seats_ &= ~open;
  if (spin_until([&] { return seats_ == 0; })) return;
  while (seats_ != 0) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    try {
      if (!failed_) checkpoint();
    } catch (...) {
      fail();
    }
  }
}

void Team::fail() noexcept {
  if (!failed_.exchange(true)) failure_ = std::current_exception();
}

double Team::fraction_taken() const {
  std::size_t taken = 0;
  for (std::size_t i = 0; i < share_count_; ++i)
    taken += std::min(shares_[i].taken.load(), shares_[i].size);
  return std::min(1.0, static_cast<double>(taken * loop_.grain) /
                           static_cast<double>(std::max<std::size_t>(loop_.count, 1)));
}

void Team::checkpoint() {
  if (failed_.load(std::memory_order_relaxed)) throw Abandoned();
  if (progress_.is_due()) progress_.report(fraction_taken());
}

}  // namespace dbscan::detail
