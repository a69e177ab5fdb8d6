#include "search/neighbours.hpp"

#include "metrics/row_pair.hpp"

namespace dbscan::detail {

// Only a search that can start again in a more precise space has a budget of close calls. If the
// norm is not the metric itself, no space would be free of them.
Neighbours::Neighbours(const Index& queries, const Index& targets, double radius, Team& team)
    : radius_(radius),
      filter_(targets.space().range_filter(queries.space(), radius, team)),
      constraints_(queries.constraints(), targets.constraints()),
      tests_(queries, targets, *filter_, constraints_),
      budget_(&queries == &targets && targets.data().formula->is_decided_by_norm()
                  ? CloseCallBudget(targets)
                  : CloseCallBudget()) {}

bool Neighbours::confirm(Position query, Position target) const {
  if (const std::optional<bool> verdict = filter_->second_look(query, target)) return *verdict;
  budget_.spend(query, target);
  return RowPair(queries().data(), queries().tree().row(query), targets().data(),
                 targets().tree().row(target))
      .is_within(radius_);
}

}  // namespace dbscan::detail
