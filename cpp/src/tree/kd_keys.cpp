#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/assert.hpp"
#include "tree/keys.hpp"

// Under another name, our copy cannot clash with a program's own nanoflann of another version.
#define nanoflann dbscan_nanoflann
#include <nanoflann.hpp>

namespace dbscan::detail {
namespace {

/// The distinct rows of a sample, as nanoflann reads them. Before 1.6.2 it splits a node of
/// identical points badly, and can read past its index.
class DistinctRows {
 public:
  DistinctRows(std::span<const double> sample, std::size_t dims)
      : values_(sample.begin(), sample.end()) {
    // Within these limits no side of a box overflows, and none is so short that it stops shrinking.
    // A NaN, which another thread may have written into the caller's table, becomes 0.
    for (double& x : values_) x = std::abs(x) >= 0x1p-960 ? std::clamp(x, -0x1p1020, 0x1p1020) : 0;
    rows_.reserve(sample.size() / dims);
    for (std::size_t i = 0; i < values_.size(); i += dims) rows_.push_back(&values_[i]);
    std::ranges::sort(rows_, [dims](const double* a, const double* b) {
      return std::lexicographical_compare(a, a + dims, b, b + dims);
    });
    const auto repeats = std::unique(
        rows_.begin(), rows_.end(),
        [dims](const double* a, const double* b) { return std::equal(a, a + dims, b); });
    rows_.erase(repeats, rows_.end());
  }

  [[nodiscard]] std::size_t kdtree_get_point_count() const { return rows_.size(); }
  [[nodiscard]] double kdtree_get_pt(std::size_t row, std::size_t axis) const {
    return rows_[row][axis];
  }
  template <class Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }

 private:
  std::vector<double> values_;
  std::vector<const double*> rows_;
};

using KdTree =
    nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, DistinctRows>,
                                        DistinctRows>;

}  // namespace

// The cap also bounds nanoflann's recursion, which is never deeper than the sample is long.
std::size_t KdKeys::sample_size(std::size_t rows, std::size_t dims, bool team_waits) {
  const std::size_t cap =
      std::min<std::size_t>(team_waits ? 256 : 512, (std::size_t{1} << 18U) / dims);
  return std::max<std::size_t>(std::min(rows / 12, cap), 4);
}

KdKeys::KdKeys(std::span<const double> sample, std::size_t dims)
    : dims_(dims), cuts_(1), paths_(1) {
  const DistinctRows rows(sample, dims);
  const KdTree tree(static_cast<int>(dims), rows, nanoflann::KDTreeSingleIndexAdaptorParams(1));
  copy_cuts(*tree.root_node_, 0, 0, Key{1} << (key_bits - 1));
}

/// `bit` is the bit of the key that the cut at `node` sets, or 0 if the key is full.
template <class KdNode>
void KdKeys::copy_cuts(const KdNode& node, std::uint32_t id, Key path, Key bit) {
  paths_[id] = path;
  if (node.child1 == nullptr || bit == 0) {
    cuts_[id] = {HUGE_VAL, 0, id};
    return;
  }
  const auto& cut = node.node_type.sub;
  const auto next = static_cast<std::uint32_t>(cuts_.size());
  cuts_[id] = {std::midpoint(cut.divlow, cut.divhigh), static_cast<std::uint32_t>(cut.divfeat),
               next};
  cuts_.resize(next + 2);
  paths_.resize(next + 2);
  copy_cuts(*node.child1, next, path, bit >> 1U);
  copy_cuts(*node.child2, next + 1, path | bit, bit >> 1U);
}

std::size_t KdKeys::axis_of(Key key, Key bit) const {
  DBSCAN_ASSERT(bit != 0);
  std::uint32_t at = 0;
  for (Key above = Key{1} << (key_bits - 1); above != bit; above >>= 1U) {
    at = cuts_[at].next + ((key & above) != 0 ? 1 : 0);
  }
  return cuts_[at].axis;
}

// Several rows go down together, with no branch on their values, so that their loads overlap.
void KdKeys::operator()(const double* coordinates, std::span<Key> keys) const {
  constexpr std::size_t together = 8;
  for (std::size_t first = 0; first < keys.size(); first += together) {
    std::array<const double*, together> row{};
    std::array<std::uint32_t, together> at{};
    for (std::size_t i = 0; i < together; ++i) {
      row[i] = coordinates + (std::min(first + i, keys.size() - 1) * dims_);
    }
    for (std::uint32_t moved = 1; moved != 0;) {
      moved = 0;
      for (std::size_t i = 0; i < together; ++i) {
        const Cut& cut = cuts_[at[i]];
        const std::uint32_t next =
            cut.next + static_cast<std::uint32_t>(row[i][cut.axis] > cut.value);
        moved |= next ^ at[i];
        at[i] = next;
      }
    }
    for (std::size_t i = 0; i < together && first + i < keys.size(); ++i) {
      keys[first + i] = paths_[at[i]];
    }
  }
}

}  // namespace dbscan::detail
