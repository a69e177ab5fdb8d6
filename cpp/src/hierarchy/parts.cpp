#include "hierarchy/parts.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/errors.hpp"

namespace dbscan::detail {

Parts::Parts(HierarchyView tree, std::int64_t min_cluster_size, const Options& options, Team& team)
    : rows_(tree.rows),
      min_size_(static_cast<std::uint64_t>(min_cluster_size)),
      links_(tree.rows),
      departures_(tree.rows) {
  start_rows(tree, options.weights, team);
  take_edges(tree, team);
  if (tree.edge_count + 1 < tree.rows) join_the_rest(tree, options.groups);
}

void Parts::index_departures(Team& team) {
  team.for_each(departure_count_, 1U << 14U, [&](std::size_t i) {
    if (i + rows_ahead < departure_count_) prefetch(&links_[departures_[i + rows_ahead].part]);
    links_[departures_[i].part].value = static_cast<std::uint32_t>(i);
  });
}

bool Parts::is_large(Row root) const {
  return weights_.data() != nullptr ? static_cast<double>(weights_[root]) >= min_weight_
                                    : links_[root].value >= min_size_;
}

void Parts::start_rows(HierarchyView tree, const double* weights, Team& team) {
  team.for_each(tree.rows, 1U << 16U,
                [&](std::size_t row) { links_[row] = {static_cast<Row>(row), 1}; });
  if (weights != nullptr) {
    // Sums of integers do not depend on their order. The minimum size is scaled to just under 2^62
    // and no weight counts for more than that, so the sum of two small parts cannot overflow.
    const auto size = static_cast<double>(min_size_);
    const double scale = std::ldexp(1.0, 61 - std::ilogb(size));
    min_weight_ = size * scale;
    weights_ = Buffer<std::uint64_t>(tree.rows);
    team.for_each(tree.rows, 1U << 16U, [&](std::size_t row) {
      const double weight = weights[row];
      weights_[row] = weight > 0 ? std::llround(std::min(weight, size) * scale) : 0;
    });
  }
  // A row that is large on its own is like a mass of repeats: they part at their core distance.
  for (Row row = 0; (weights != nullptr || min_size_ == 1) && row < tree.rows; ++row) {
    const double eps = tree.core_distances[row];
    if (is_large(row) && eps < HUGE_VAL) enter(row, add_node(row, eps), eps);
  }
}

void Parts::take_edges(HierarchyView tree, Team& team) {
  for (std::size_t i = 0; i < tree.edge_count; ++i) {
    if (i + (2 * rows_ahead) < tree.edge_count) {
      prefetch(&links_[tree.edges[i + (2 * rows_ahead)].a]);
      prefetch(&links_[tree.edges[i + (2 * rows_ahead)].b]);
      prefetch_parent(tree.edges[i + rows_ahead].a);
      prefetch_parent(tree.edges[i + rows_ahead].b);
    }
    join(tree.edges[i].a, tree.edges[i].b, tree.edges[i].weight);
    if ((i + 1) % (1U << 16U) == 0) team.checkpoint();
  }
}

void Parts::join_the_rest(HierarchyView tree, const std::int64_t* groups) {
  std::vector<std::pair<std::int64_t, Row>> parts;
  const auto add = [&](Row row) { parts.emplace_back(groups != nullptr ? groups[row] : 0, row); };
  for (Row row = 0; row < tree.rows; ++row) {
    if (links_[row].parent == row && tree.core_distances[row] < HUGE_VAL) add(row);
  }
  for (const Node& node : nodes_) {
    if (node.parent == no_cluster) add(node.row);
  }
  if (groups != nullptr) std::ranges::sort(parts);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (parts[i - 1].first == parts[i].first) join(parts[i - 1].second, parts[i].second, HUGE_VAL);
  }
}

void Parts::join(Row a, Row b, double eps) {
  Row first = part_of(a);
  Row second = part_of(b);
  const bool first_is_large = is_in_node(first);
  const bool second_is_large = is_in_node(second);
  if (first_is_large != second_is_large) {
    enter(first_is_large ? second : first, current_node(first_is_large ? first : second), eps);
  } else if (first_is_large) {
    const std::uint32_t left = current_node(first);
    const std::uint32_t right = current_node(second);
    if (left == right) refuse("the edges of the hierarchy hold a cycle");
    const std::uint32_t parent = add_node(a, eps);
    nodes_[left].parent = nodes_[right].parent = ancestors_[left] = ancestors_[right] = parent;
  } else {
    if (first == second) refuse("the edges of the hierarchy hold a cycle");
    if (links_[first].value < links_[second].value) std::swap(first, second);
    links_[second].parent = first;
    links_[first].value += links_[second].value;
    if (weights_.data() != nullptr) weights_[first] += weights_[second];
    if (is_large(first)) enter(first, add_node(a, eps), eps);
  }
}

std::uint32_t Parts::current_node(Row root) {
  std::uint32_t node = links_[root].value;
  while (ancestors_[node] != node) node = ancestors_[node] = ancestors_[ancestors_[node]];
  // The departure has the node that the part entered, so the link is free to move up.
  return links_[root].value = node;
}

std::uint32_t Parts::add_node(Row row, double eps) {
  if (nodes_.size() == no_cluster) refuse("there are too many clusters; raise min_cluster_size");
  nodes_.push_back({no_cluster, row, eps});
  return ancestors_.emplace_back(static_cast<std::uint32_t>(ancestors_.size()));
}

void Parts::enter(Row root, std::uint32_t node, double eps) {
  departures_[departure_count_++] = {eps, static_cast<double>(links_[root].value), node, root};
  links_[root] = {no_point, node};
}

}  // namespace dbscan::detail
