#include "dbscan/clusters.hpp"

namespace dbscan::detail {

void Numbering::assign_numbers() {
  size_ = 0;
  for (std::size_t i = 0; i < marks_.size(); ++i) {
    before_[i] = std::exchange(size_, size_ + count(marks_[i]));
  }
}

Clusters number_clusters(const Tree& tree, Buffer<Mask> core, CoreComponents components,
                         Numbering& numbering, Team& team) {
  UnionFind& sets = components.sets;
  tree.for_leaves(team, [&](NodeId leaf) {
    for_slots(components.first_roots[leaf], [&](unsigned slot) {
      const Position point = tree[leaf].first + slot;
      if (sets.is_root(point)) numbering.mark(tree.row(point));
    });
  });
  numbering.assign_numbers();

  Clusters clusters(tree, std::move(core));
  clusters.labels.assign(tree, team, [&](NodeId leaf, Label* out) {
    LabelRange range;
    const auto number = [&](Position position) {
      const Label found = numbering.number(tree.row(sets.root(position)));
      range.include(found);
      return found;
    };
    const NodeComponent& own = components.of_node[leaf];
    std::fill_n(out, tree[leaf].size,
                clusters.core[leaf] != 0 ? number(own.representative) : no_label);
    for_slots(own.unmerged, [&](unsigned slot) { out[slot] = number(tree[leaf].first + slot); });
    return range;
  });
  return clusters;
}

}  // namespace dbscan::detail
