#include "passes/clusters.hpp"

namespace dbscan::detail {

void Numbering::close() {
  for (std::size_t i = 0; i < marks_.size(); ++i)
    before_[i] = std::exchange(size_, size_ + count(marks_[i]));
}

Clusters number_clusters(const Tree& tree, Buffer<Mask> core, DisjointSets sets,
                         Numbering& numbering, Team& team) {
  tree.for_leaves(team, [&](NodeId leaf) {
    const Position first = tree[leaf].first;
    const Mask roots = slots_where(
        core[leaf], [&](unsigned slot) { return sets.parent(first + slot) == first + slot; });
    for_slots(roots, [&](unsigned slot) { numbering.mark(tree.row(first + slot)); });
  });
  numbering.close();

  return {tree, std::move(core), team, [&](NodeId leaf, Mask slots, ClusterId* out) {
            Position last_parent = UINT32_MAX;
            ClusterId number = 0;
            for_slots(slots, [&](unsigned slot) {
              const Position parent = sets.parent(tree[leaf].first + slot);
              if (std::exchange(last_parent, parent) != parent)
                number = numbering.number(tree.row(sets.root(parent)));
              out[slot] = number;
            });
          }};
}

}  // namespace dbscan::detail
