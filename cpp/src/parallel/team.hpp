#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <dbscan/options.hpp>
#include <exception>
#include <thread>
#include <utility>
#include <vector>

#include "parallel/progress.hpp"

namespace dbscan::detail {

/// The threads of one call, and its progress. They start with the call and end with it, so there
/// is no global state for `fork` or for concurrent calls to trip over. The caller is member 0.
class Team {
 public:
  /// `useful` is how many threads the job can keep busy; for small input that is one.
  Team(const Options& options, std::size_t useful);
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  [[nodiscard]] std::size_t size() const { return helpers_.size() + 1; }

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
  /// Each member starts on its own share of the pieces, and then helps with the others'. So from
  /// loop to loop it mostly meets what is in its own cache.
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
  void serve(std::size_t member);
  void take_pieces(std::size_t member) noexcept;
  [[nodiscard]] double fraction_taken() const;
  void await_helpers();
  void fail() noexcept;
  void dismiss() noexcept;

  Progress progress_;
  std::vector<std::thread> helpers_;
  std::vector<Share> shares_;
  std::size_t share_count_ = 0;
  Loop loop_{};
  std::exception_ptr failure_;  // Written by whichever member sets `failed_`.
  std::atomic<bool> failed_ = false;
  std::atomic<bool> dismissed_ = false;
  std::atomic<std::uint32_t> round_ = 0;  // Rises when a loop opens, to wake the helpers.
  std::atomic<std::uint32_t> seats_ = 0;  // The helpers inside the loop, plus `open` while it is.
};

}  // namespace dbscan::detail
