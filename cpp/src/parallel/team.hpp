#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <dbscan/options.hpp>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "parallel/progress.hpp"

namespace dbscan::detail {

/// The threads of one call, and its progress. They start with the call and end with it, so there
/// is no global state for `fork` or for concurrent calls to trip over. The caller is member 0, and
/// the other members are its *helpers*.
class Team {
 public:
  /// `useful` is how many threads the job can keep busy; for small input that is one. The team
  /// refers to the progress function in `options`, so those must outlive it.
  Team(const Options& options, std::size_t useful);
  Team(const Options&& options, std::size_t useful) = delete;
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  /// How many threads the work is planned for. If the system cannot start them all, those that do
  /// start take over the work of the others.
  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] Progress& progress() { return progress_; }

  /// The order in which the pieces of a loop are taken.
  enum class Order : std::uint8_t {
    forwards,             ///< Each share from its start to its end.
    backwards,            ///< Each share from its end to its start.
    backwards_as_a_whole  ///< The loop is one share, so nearly all later pieces are done first.
  };

  /// Calls `work(first, last)` on pieces of [0, count), each `grain` long but for the last. The
  /// first exception stops the others and is rethrown here.
  ///
  /// Each member starts on its own share of the pieces, so from loop to loop it mostly meets data
  /// that is in its own cache. Then it steals pieces from the other shares.
  template <class Work>
  void for_ranges(std::size_t count, std::size_t grain, const Work& work,
                  Order order = Order::forwards) {
    run({count, grain, order, &work, [](const void* erased, std::size_t first, std::size_t last) {
           (*static_cast<const Work*>(erased))(first, last);
         }});
  }

  /// Calls `work(i)` for each i in [0, count), `grain` at a time.
  template <class Work>
  void for_each(std::size_t count, std::size_t grain, const Work& work) {
    for_ranges(count, grain, [&](std::size_t first, std::size_t last) {
      for (std::size_t i = first; i < last; ++i) work(i);
    });
  }

  /// Reports progress if that is due, and throws if the call was cancelled or another member has
  /// failed. Loops do this between pieces; a piece that may be long does it too.
  void checkpoint();

 private:
  struct Loop {
    std::size_t count;
    std::size_t grain;
    Order order;
    const void* work;
    void (*call)(const void* work, std::size_t first, std::size_t last);
  };

  /// The pieces [first, first + size), of which `taken` have been handed out.
  struct alignas(128) Share {
    std::size_t first = 0;
    std::size_t size = 0;
    std::atomic<std::size_t> taken = 0;
  };

  void run(const Loop& loop);
  std::thread start_helper(std::size_t member) noexcept;
  void serve(std::size_t member);
  void wake_helpers();
  bool enter_loop();
  void take_pieces(std::size_t member) noexcept;
  [[nodiscard]] double fraction_taken() const;
  void await_helpers();
  void fail() noexcept;

  Progress progress_;
  std::size_t size_ = 1;
  std::thread first_helper_;  // It starts and joins the others.
  std::vector<Share> shares_;
  std::size_t share_count_ = 0;
  Loop loop_{};
  std::exception_ptr failure_;  // Written by whichever member sets `failed_`.
  std::atomic<bool> failed_ = false;
  std::atomic<bool> dismissed_ = false;

  // Idle helpers poll `round_`, and every member writes `inside_`. So neither shares a cache line
  // with the fields above, which are read for each piece.
  alignas(128) std::atomic<std::uint32_t> round_ =
      0;  // It rises when a loop opens, and at the end.
  alignas(128) std::atomic<std::uint32_t> inside_ = 0;  // The helpers in the loop, plus `open`.
  std::mutex mutex_;  // `round_` changes only under it, so no sleeping helper misses a change.
  std::condition_variable round_changed_;
};

}  // namespace dbscan::detail
