#include "passes/clusters.hpp"

namespace dbscan::detail {

void Numbering::close() {
  for (std::size_t i = 0; i < marks_.size(); ++i)
    before_[i] = std::exchange(size_, size_ + count(marks_[i]));
}

Clusters number_clusters(const Tree& tree, Buffer<Mask> core, Expansion expansion,
                         Numbering& numbering, Team& team) {
  DisjointSets& sets = expansion.sets;
  tree.for_leaves(team, [&](NodeId leaf) {
    for_slots(expansion.seeds[leaf], [&](unsigned slot) {
      const Position seed = tree[leaf].first + slot;
      if (sets.parent(seed) == seed) numbering.mark(tree.row(seed));
    });
  });
  numbering.close();

  return {tree, std::move(core), team, [&](NodeId leaf, Mask slots, ClusterId* out) {
            ClusterRange range;
            const auto number = [&](Position position) {
              const ClusterId found = numbering.number(tree.row(sets.root(position)));
              range.take({found, found});
              return found;
            };
            const Bond& bond = expansion.bonds[leaf];
            std::fill_n(out, tree[leaf].size, slots != 0 ? number(bond.anchor) : no_cluster);
            for_slots(bond.strays,
                      [&](unsigned slot) { out[slot] = number(tree[leaf].first + slot); });
            return range;
          }};
}

}  // namespace dbscan::detail
