#include "spaces/float32/tile_cache.hpp"

#include <array>

namespace dbscan::detail {

// A row's entries take at most half the memory of its float32 coordinates.
bool TileCache::pays(const Tree& tree, std::size_t dims) {
  constexpr std::size_t least_dims = 2048;
  return dims >= least_dims && tree.node_count() * sizeof(Entry) <= dims * sizeof(float) / 2;
}

TileCache::TileCache(const Tree& tree, const TileFilter& next)
    : tree_(tree), next_(next), entries_(tree.node_count() * tree.size()) {}

// `known` is set last, so a thread that sees it sees the verdicts too.
void TileCache::Entry::record(Mask columns, Mask found_near, Mask found_sure) {
  near |= found_near;
  sure |= found_sure;
  known |= columns;
}

void TileCache::compare(NodeId leaf, Mask rows, NodeId other, Mask columns, Tile& tile) const {
  DBSCAN_ASSERT(tile.reduced == nullptr);
  const Entry* cached = entries(leaf, other);
  Mask unknown_columns = 0;
  const Mask unknown_rows = slots_where(rows, [&](unsigned row) {
    const Mask unknown = columns & ~cached[row].known;
    unknown_columns |= unknown;
    return unknown != 0;
  });
  if (unknown_rows != 0) compare_and_record(leaf, unknown_rows, other, unknown_columns, tile);
  tile.hit = slots_where(rows, [&](unsigned row) {
    tile.sure[row] = cached[row].sure & columns;
    tile.near[row] = cached[row].near & columns;
    return tile.near[row] != 0;
  });
}

// Each verdict is recorded for both of its points.
void TileCache::compare_and_record(NodeId leaf, Mask rows, NodeId other, Mask columns,
                                   Tile& tile) const {
  next_.compare(leaf, rows, other, columns, tile);
  std::array<Mask, leaf_capacity> near_rows{};
  std::array<Mask, leaf_capacity> sure_rows{};
  for_slots(rows, [&](unsigned row) {
    const bool is_hit = (tile.hit & bit(row)) != 0;
    const Mask near = is_hit ? tile.near[row] : 0;
    const Mask sure = is_hit ? tile.sure[row] : 0;
    entries(leaf, other)[row].record(columns, near, sure);
    for_slots(near, [&](unsigned column) { near_rows[column] |= bit(row); });
    for_slots(sure, [&](unsigned column) { sure_rows[column] |= bit(row); });
  });
  for_slots(columns, [&](unsigned column) {
    entries(other, leaf)[column].record(rows, near_rows[column], sure_rows[column]);
  });
}

}  // namespace dbscan::detail
