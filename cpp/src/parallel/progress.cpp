#include "parallel/progress.hpp"

#include <algorithm>
#include <cmath>
#include <dbscan/options.hpp>

#include "base/assert.hpp"

namespace dbscan::detail {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto report_interval = std::chrono::milliseconds(50);

}  // namespace

Progress::Progress(const std::function<bool(double)>& callback)
    : callback_(callback), next_report_(Clock::now() + report_interval) {}

void Progress::begin_stage(double end) {
  DBSCAN_ASSERT(end > 0 && end < 1);
  loop_start_ = loop_end_ = stage_end_ <= end ? stage_end_ : 0;
  stage_end_ = end;
}

void Progress::follow_next_loop(double share, Growth growth) {
  DBSCAN_ASSERT(share >= 0 && share <= 1);
  loop_end_ = std::lerp(loop_start_, stage_end_, share);
  growth_ = growth;
}

void Progress::end_loop() { loop_start_ = loop_end_; }

bool Progress::is_due() const {
  return callback_ && std::this_thread::get_id() == caller_ && Clock::now() >= next_report_;
}

void Progress::report(double share_of_loop) {
  const double share = growth_ == Growth::quadratic ? share_of_loop * share_of_loop : share_of_loop;
  reported_ = std::max(reported_, std::lerp(loop_start_, loop_end_, share));
  tell_caller(reported_);
  next_report_ = Clock::now() + report_interval;
}

void Progress::finish() const {
  if (callback_) tell_caller(1);
}

void Progress::tell_caller(double fraction) const {
  if (!callback_(fraction)) throw Cancelled();
}

}  // namespace dbscan::detail
