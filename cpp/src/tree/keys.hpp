#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace dbscan::detail {

/// A path down a tree of cuts, with the first turn in the highest bit.
using Key = std::uint32_t;

// Each kind of key is fitted to a sample of rows, and then maps any rows to their keys.

/// Halves the sample's bounding cube along each axis in turn. For up to four dimensions.
class MortonKeys {
 public:
  static std::size_t sample_size(std::size_t rows);
  MortonKeys(std::span<const double> sample, std::size_t dims);
  void operator()(const double* places, std::span<Key> keys) const;

 private:
  template <std::size_t Dims>
  void interleave(const double* places, std::span<Key> keys) const;

  std::size_t dims_;
  std::array<double, 4> corner_{};
  double inverse_side_ = 0;
};

/// Follows the cuts of the kd-tree that nanoflann builds on the sample.
class KdKeys {
 public:
  /// `team_waits` if other threads stand idle while the tree is built.
  static std::size_t sample_size(std::size_t rows, std::size_t dims, bool team_waits);
  KdKeys(std::span<const double> sample, std::size_t dims);
  void operator()(const double* places, std::span<Key> keys) const;

 private:
  /// Rows above `value` on `axis` go to cut `next + 1`, the others to `next`. At a leaf, `value`
  /// is infinite and `next` is the leaf itself.
  struct Cut {
    double value;
    std::uint32_t axis;
    std::uint32_t next;
  };

  template <class KdNode>
  void copy_cuts(const KdNode& node, std::uint32_t id, Key path, Key turn);

  std::size_t dims_;
  std::vector<Cut> cuts_;
  std::vector<Key> paths_;
};

}  // namespace dbscan::detail
