#pragma once

#include <exception>
#include <memory>
#include <optional>

#include "base/prefetch.hpp"
#include "search/constraint_filter.hpp"
#include "spaces/space.hpp"

namespace dbscan::detail {

/// Some rows of a data set in a tree and a space, ready to be searched or to search with. The data
/// must outlive it.
class Index {
 public:
  /// An index of targets, in the next of `choices`. `rows` must not be empty.
  Index(SpaceChoices& choices, RowList rows, Team& team);

  /// An index of new queries that can search `targets`.
  Index(const Dataset& queries, RowList rows, const Index& targets, Team& team);

  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;

  [[nodiscard]] const Dataset& data() const { return data_; }
  [[nodiscard]] const Tree& tree() const { return tree_; }
  [[nodiscard]] const Space& space() const { return *space_; }
  [[nodiscard]] const ConstraintColumns& constraints() const { return constraints_; }

  /// Gives the rows back, so that another index can be built on them.
  RowList take_rows() && { return std::move(tree_).take_rows(); }

 private:
  Tree build_tree(RowList rows, Team& team) const;

  const Dataset& data_;
  double search_length_;
  std::unique_ptr<Space> space_;
  Tree tree_;
  ConstraintColumns constraints_;
};

/// A space has proved too coarse: its close calls swamp the formula. A sample can miss the causes,
/// such as masses of repeats a rounding beyond eps, or a fill value of 1e20.
struct TooCoarse : std::exception {};

/// Counts the close calls of the searches in one index, and throws `TooCoarse` once a more precise
/// space would have cost less. Threads may use it at once.
class CloseCallBudget {
 public:
  /// With no limit.
  CloseCallBudget() = default;
  explicit CloseCallBudget(const Index& index);

  /// Only a sample of the pairs is counted, so that threads seldom share the counter.
  void spend(Position query, Position target) const {
    if ((query + target) % one_in == 0 && left_.fetch_sub(1, std::memory_order_relaxed) <= 0)
      throw TooCoarse();
  }

 private:
  static constexpr unsigned one_in = 61;

  alignas(cache_line) mutable std::atomic<std::int64_t> left_ = INT64_MAX;
};

/// Indexes `rows` in the fastest space that suits `profile`, and returns `work(index)`. If that
/// space proves too coarse, it starts again in a more precise one, so `work` must be safe to
/// repeat. The index is built in a stage of the progress that ends at `stage_end`.
template <class Work>
auto with_index(const Dataset& data, RowList rows, const SearchProfile& profile, double stage_end,
                Team& team, const Work& work) {
  for (SpaceChoices choices(data, profile);;) {
    team.progress().begin_stage(stage_end);
    Index index(choices, std::move(rows), team);
    try {
      return work(std::as_const(index));
    } catch (const TooCoarse&) {
      rows = std::move(index).take_rows();
    }
  }
}

}  // namespace dbscan::detail
