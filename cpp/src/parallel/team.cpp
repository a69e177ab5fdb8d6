#include "parallel/team.hpp"

#include <array>
#include <chrono>

#include "base/assert.hpp"
#include "parallel/cpus.hpp"

namespace dbscan::detail {
namespace {

using Clock = std::chrono::steady_clock;

// How long an idle thread polls before it sleeps. Loops follow each other within microseconds, and
// waking a thread costs tens of them.
constexpr auto spin_time = std::chrono::microseconds(300);

// This bit of `inside_` is set while helpers may still enter the loop.
constexpr std::uint32_t open = 1U << 31U;

constexpr std::size_t most_threads = 1024;

/// Stops the work of a member after another has failed. It never reaches the caller.
struct Abandoned : std::exception {};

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
  if (useful > 1) {
    size_ =
        std::min({useful, most_threads, options.threads > 0 ? options.threads : default_threads()});
  }
  shares_ = std::vector<Share>(size_);
  first_helper_ = start_helper(1);
  if (!first_helper_.joinable()) size_ = 1;
}

Team::~Team() {
  if (!first_helper_.joinable()) return;
  dismissed_ = true;
  wake_helpers();
  first_helper_.join();
}

/// Returns an empty thread if the team has no such member, or if the system cannot start it.
std::thread Team::start_helper(std::size_t member) noexcept {
  if (member >= size_ || dismissed_) return {};
  try {
    return std::thread([this, member] { serve(member); });
  } catch (const std::exception&) {
    return {};
  }
}

// Starting a thread takes tens of microseconds. So each helper starts two more, and meanwhile the
// caller gets on with the work.
void Team::serve(std::size_t member) {
  std::array others{start_helper(2 * member), start_helper((2 * member) + 1)};
  for (std::uint32_t seen = 0;;) {
    const auto has_changed = [&] { return round_ != seen; };
    if (!spin_until(has_changed)) {
      std::unique_lock lock(mutex_);
      round_changed_.wait(lock, has_changed);
    }
    seen = round_;
    if (dismissed_) break;
    if (!enter_loop()) continue;
    take_pieces(member);
    --inside_;
  }
  for (std::thread& other : others) {
    if (other.joinable()) other.join();
  }
}

void Team::wake_helpers() {
  {
    const std::scoped_lock lock(mutex_);
    ++round_;
  }
  round_changed_.notify_all();
}

// A helper may enter only while the loop is open. So the caller never waits for one that has not
// started, or that the system has not yet scheduled.
bool Team::enter_loop() {
  for (std::uint32_t inside = inside_; (inside & open) != 0;) {
    if (inside_.compare_exchange_weak(inside, inside + 1)) return true;
  }
  return false;
}

void Team::run(const Loop& loop) {
  DBSCAN_ASSERT(loop.grain > 0);
  loop_ = loop;
  const std::size_t pieces = (loop.count + loop.grain - 1) / loop.grain;
  const bool shared = size_ > 1 && pieces > 1;
  share_count_ = shared && loop.order != Order::backwards_as_a_whole ? size() : 1;
  for (std::size_t i = 0; i < share_count_; ++i) {
    shares_[i].first = pieces * i / share_count_;
    shares_[i].size = (pieces * (i + 1) / share_count_) - shares_[i].first;
    shares_[i].taken.store(0, std::memory_order_relaxed);
  }
  if (shared) {
    inside_ = open;
    wake_helpers();
  }
  take_pieces(0);
  if (shared) await_helpers();
  progress_.end_loop();
  if (failed_) {
    failed_ = false;
    std::rethrow_exception(std::exchange(failure_, nullptr));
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

/// Closes the loop, and waits for the pieces that helpers have in hand. Reports go on meanwhile.
void Team::await_helpers() {
  inside_ &= ~open;
  if (spin_until([&] { return inside_ == 0; })) return;
  while (inside_ != 0) {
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
  for (std::size_t i = 0; i < share_count_; ++i) {
    taken += std::min(shares_[i].taken.load(), shares_[i].size);
  }
  return std::min(1.0, static_cast<double>(taken * loop_.grain) /
                           static_cast<double>(std::max<std::size_t>(loop_.count, 1)));
}

void Team::checkpoint() {
  if (failed_.load(std::memory_order_relaxed)) throw Abandoned();
  if (progress_.is_due()) progress_.report(fraction_taken());
}

}  // namespace dbscan::detail
