#include "dbscan/labels.hpp"

#include <algorithm>

#include "base/prefetch.hpp"

namespace dbscan::detail {
namespace {

LeafLabels core_labels(const Clusters& clusters, const Node& leaf, LabelRange range) {
  LeafLabels labels;
  if (range.empty() || range.is_single()) {
    labels.fill(range.lowest);
  } else {
    std::copy_n(&clusters.labels.of[leaf.first], leaf.size, labels.begin());
  }
  return labels;
}

/// The rows of a leaf lie anywhere in the output, so the memory of later ones is fetched meanwhile.
void write_leaf(Output output, const Tree& tree, NodeId leaf, const LeafLabels& labels, Mask core) {
  const auto rows = tree.rows(leaf);
  const Row* ahead = tree.ahead_of(rows);
  for (std::size_t slot = 0; slot < rows.size(); ++slot) {
    prefetch(&output.labels[ahead[slot]]);
    output.labels[rows[slot]] = labels[slot] != no_label ? labels[slot] : noise;
  }
  for (std::size_t slot = 0; output.core != nullptr && slot < rows.size(); ++slot) {
    output.core[rows[slot]] = (core >> slot) & 1U;
  }
}

/// Writes to each page of the output, so that the threads share its page faults evenly. Otherwise
/// the first few leaves, whose rows lie anywhere, would take them all.
void touch_pages(Output output, std::size_t rows, Team& team) {
  constexpr std::size_t page_labels = 4096 / sizeof *output.labels;
  team.for_each(rows / page_labels, 64, [&](std::size_t page) {
    output.labels[page * page_labels] = noise;
    if (output.core != nullptr) output.core[page * page_labels] = 0;
  });
}

}  // namespace

void write_noise(Output output, std::size_t rows, Team& team) {
  team.for_ranges(rows, 1U << 16U, [&](std::size_t first, std::size_t last) {
    std::fill(output.labels + first, output.labels + last, noise);
    if (output.core != nullptr) std::fill(output.core + first, output.core + last, 0);
  });
}

void attach_borders(Output output, const Neighbours& neighbours, const Clusters& clusters,
                    const Buffer<BorderCandidates>& candidates, Border rule, Team& team) {
  const Tree& tree = neighbours.targets().tree();
  const std::optional<Repeats> repeats = BorderRule::repeats_for(rule, neighbours.targets(), team);
  const BorderRule borders(rule, neighbours, clusters, repeats);
  touch_pages(output, neighbours.targets().data().points.rows, team);
  team.progress().follow_next_loop();
  search_from_leaves(neighbours, team, [&](QueryLeaf& query) {
    const NodeId leaf = query.leaf;
    LeafLabels labels = core_labels(clusters, tree[leaf], clusters.labels.in[leaf]);
    if (const Mask others = tree.slots(leaf) & ~clusters.core[leaf]; others != 0) {
      const LeafLabels joined = borders.clusters_of(query, candidates[leaf]);
      for_slots(others, [&](unsigned slot) { labels[slot] = joined[slot]; });
    }
    write_leaf(output, tree, leaf, labels, clusters.core[leaf]);
  });
}

}  // namespace dbscan::detail
