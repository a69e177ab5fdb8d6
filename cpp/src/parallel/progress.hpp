#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <thread>

namespace dbscan::detail {

/// How far a call has come, and the reports of that to the caller. It only watches: nothing here
/// changes what the threads do, or in which order. All of it runs on the calling thread.
///
/// A call is a series of stages, and each stage has a loop or a few that take most of its time.
class Progress {
 public:
  /// How the work of a loop grows with the share of its items that are done. It is quadratic if
  /// each item is compared with all that were done before it.
  enum class Growth : std::uint8_t { linear, quadratic };

  /// `callback` is `Options::progress`, and may be empty.
  explicit Progress(const std::function<bool(double)>& callback);

  /// Begins a stage, at whose end the share `end` of the whole call is done.
  void begin_stage(double end);

  /// Says that the next loop does the given share of what is left of the stage.
  void follow_next_loop(double share = 1, Growth growth = Growth::linear);

  /// Tells the caller that the call is complete.
  void finish() const;

  // The team calls the rest.

  /// Whether this is the calling thread, and it is time for a report.
  [[nodiscard]] bool is_due() const;

  /// Reports that the current loop has handed out this share of its items. Throws `Cancelled` if
  /// the caller asks for that.
  void report(double share_of_loop);

  void end_loop();

 private:
  void tell_caller(double fraction) const;

  const std::function<bool(double)>& callback_;
  const std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point next_report_;
  double stage_end_ = 0;
  double loop_start_ = 0;
  double loop_end_ = 0;
  Growth growth_ = Growth::linear;
  double reported_ = 0;  // A call may start again from its first stage, but reports never fall.
};

}  // namespace dbscan::detail
