#pragma once

// The tree is built by giving each row a key and sorting the keys. Each kind of key here is fitted
// to a sample of rows, and then maps the coordinates of any rows to their keys.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace dbscan::detail {

/// The path to a row through a series of cuts, with the first cut in the highest bit. A bit is 1 if
/// the row lies above that cut.
using Key = std::uint32_t;
inline constexpr unsigned key_bits = 32;

/// Halves the sample's bounding cube along each axis in turn.
class MortonKeys {
 public:
  static constexpr std::size_t most_dims = 4;

  static std::size_t sample_size(std::size_t rows);
  MortonKeys(std::span<const double> sample, std::size_t dims);
  void operator()(const double* coordinates, std::span<Key> keys) const;

  /// The axis of the cut that sets `bit` in keys that agree with `key` above that bit.
  [[nodiscard]] std::size_t axis_of(Key key, Key bit) const;

 private:
  template <std::size_t Dims>
  void interleave(const double* coordinates, std::span<Key> keys) const;

  std::size_t dims_;
  std::array<double, most_dims> corner_{};
  double inverse_side_ = 0;
};

/// Follows the cuts of the kd-tree that nanoflann builds on the sample.
class KdKeys {
 public:
  /// `team_waits` says whether other threads stand idle while the sample's tree is built.
  static std::size_t sample_size(std::size_t rows, std::size_t dims, bool team_waits);
  KdKeys(std::span<const double> sample, std::size_t dims);
  void operator()(const double* coordinates, std::span<Key> keys) const;

  /// The axis of the cut that sets `bit` in keys that agree with `key` above that bit.
  [[nodiscard]] std::size_t axis_of(Key key, Key bit) const;

 private:
  /// Rows above `value` on `axis` go to cut `next + 1`, the others to `next`. At a leaf, `value`
  /// is infinite and `next` is the leaf itself.
  struct Cut {
    double value;
    std::uint32_t axis;
    std::uint32_t next;
  };

  template <class KdNode>
  void copy_cuts(const KdNode& node, std::uint32_t id, Key path, Key bit);

  std::size_t dims_;
  std::vector<Cut> cuts_;
  std::vector<Key> paths_;
};

}  // namespace dbscan::detail
