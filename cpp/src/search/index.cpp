#include "search/index.hpp"

#include <algorithm>

namespace dbscan::detail {
namespace {

/// The coordinates of a space, followed by the time if there is one. The time is stretched so that
/// `time_eps` is as long as the search radius.
class SpaceTime final : public SplitCoordinates {
 public:
  SpaceTime(const Space& space, const Constraints& constraints, double search_length)
      : space_(space), constraints_(constraints), radius_(space.split_length(search_length)) {}

  [[nodiscard]] std::size_t dims() const override {
    return space_.dims() + (constraints_.has_times() ? 1 : 0);
  }

  void read(std::span<const Row> rows, double* out, std::size_t stride) const override {
    space_.read(rows, out, stride);
    constraints_.for_times([&](const auto& times) {
      const double stretch = smaller(radius_ / static_cast<double>(times.tolerance), 0x1p300);
      double* column = out + space_.dims();
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const double time = static_cast<double>(times.values[rows[i]]) * stretch;
        column[i * stride] = std::clamp(time, -0x1p1020, 0x1p1020);
      }
    });
  }

 private:
  const Space& space_;
  const Constraints& constraints_;
  double radius_;
};

}  // namespace

// The shape of a tree never changes an answer, so one that was built for one space can serve the
// next.
Index::Index(SpaceChoices& choices, RowList rows, Team& team)
    : data_(choices.data()),
      search_length_(choices.profile().length),
      space_(choices.next(rows.span(), team)),
      tree_(build_tree(std::move(rows), team)),
      constraints_(data_.constraints, tree_, team) {
  team.progress().follow_next_loop();
  while (!space_->store(tree_, team)) space_ = choices.next(tree_.rows(0), team);
}

Index::Index(const Dataset& queries, RowList rows, const Index& targets, Team& team)
    : data_(queries),
      search_length_(targets.search_length_),
      space_(targets.space().for_queries(queries, rows.span(), team)),
      tree_(build_tree(std::move(rows), team)),
      constraints_(data_.constraints, tree_, team) {
  team.progress().follow_next_loop();
  [[maybe_unused]] const bool stored = space_->store(tree_, team);
  DBSCAN_ASSERT(stored);
}

Tree Index::build_tree(RowList rows, Team& team) const {
  return {std::move(rows), SpaceTime(*space_, data_.constraints, search_length_),
          data_.constraints.groups, team};
}

// The fixed part spares small inputs a second start for the sake of a few pairs.
CloseCallBudget::CloseCallBudget(const Index& index) {
  if (const std::optional<double> each = index.space().affordable_close_calls()) {
    const double calls = *each * (static_cast<double>(index.tree().size()) + 8000);
    left_ = static_cast<std::int64_t>((1000 + calls) / one_in);
  }
}

}  // namespace dbscan::detail
