#include "search/repeats.hpp"

#include <algorithm>

namespace dbscan::detail {

Repeats::Repeats(const Index& index, Team& team) : nodes_(index.tree().node_count()) {
  const Tree& tree = index.tree();
  const Dataset& data = index.data();
  const auto equal = [&](Row a, Row b) {
    return std::is_eq(compare_rows(data.points, a, b)) &&
           std::is_eq(data.constraints.compare(a, b));
  };
  const auto lowest_row = [&](NodeId node) {
    const NodeId leaf = nodes_[node].lowest_leaf;
    return tree.rows(leaf)[lowest(nodes_[leaf].distinct)];
  };

  const auto at_leaf = [&](NodeId leaf) {
    const auto rows = tree.rows(leaf);
    const bool one_point =
        std::all_of(rows.rbegin(), rows.rend() - 1, [&](Row row) { return equal(rows[0], row); });
    if (one_point) {
      nodes_[leaf] = {bit(static_cast<std::size_t>(std::ranges::min_element(rows) - rows.begin())),
                      leaf};
    } else {
      nodes_[leaf] = {tree.slots(leaf), none};
    }
  };
  const auto at_inner_node = [&](NodeId node, NodeId left, NodeId right) {
    nodes_[node] = {all_slots, none};
    if (!is_one_point(left) || !is_one_point(right) || !equal(lowest_row(left), lowest_row(right)))
      return;
    if (lowest_row(right) < lowest_row(left)) std::swap(left, right);
    nodes_[node].lowest_leaf = nodes_[left].lowest_leaf;
    // The other child's one distinct row is a repeat after all, so nothing on the way to it is
    // left.
    for (NodeId below = nodes_[right].lowest_leaf; below != node; below = tree[below].parent)
      nodes_[below].distinct = 0;
  };
  tree.bottom_up(team, at_leaf, at_inner_node);
}

}  // namespace dbscan::detail
