#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "search/index.hpp"

namespace dbscan::detail {

/// Finds the key at which a list of neighbours makes a point core. It serves one thread.
class CoreThreshold {
 public:
  CoreThreshold(const Index& index, std::int64_t min_pts) : index_(index), min_pts_(min_pts) {}

  /// The lowest of `keys` at which the targets up to it weigh `min_pts`, or infinity.
  double operator()(std::span<const double> keys, const Position* targets);

 private:
  struct WeightedKey {
    double key;
    double weight;
  };

  double by_weight(std::span<const double> keys, const Position* targets);

  const Index& index_;
  const Kernels& kernels_ = best_kernels();
  std::int64_t min_pts_;
  std::vector<double> scratch_;
  std::vector<WeightedKey> weighted_;
};

/// The targets that may be among one query's nearest, each with its key or an estimate of it.
class CandidateList {
 public:
  void clear() { size_ = 0; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::span<double> keys() { return {keys_.data(), size_}; }
  [[nodiscard]] std::span<const Position> targets() const { return {targets_.data(), size_}; }

  /// Adds some slots of the leaf that starts at `first`. `keys` has a value for each slot.
  void add(Position first, Mask slots, const double* keys) {
    if (keys_.size() < size_ + (2 * leaf_capacity)) grow();
    double* key = &keys_[size_];
    Position* target = &targets_[size_];
    for_slots(slots, [&](unsigned slot) {
      *key++ = keys[slot];
      *target++ = first + slot;
    });
    size_ = static_cast<std::size_t>(key - keys_.data());
  }

  void add(Position target, double key) { add(target, 1, &key); }

  /// Drops the targets whose keys are above `limit`. The rest keep their order.
  void keep_up_to(double limit) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      const double key = keys_[i];
      keys_[kept] = key;
      targets_[kept] = targets_[i];
      kept += key <= limit ? 1 : 0;
    }
    size_ = kept;
  }

 private:
  /// The room past the end also serves the kernel that reads beyond a list of keys.
  void grow() {
    keys_.resize(2 * (size_ + (2 * leaf_capacity)));
    targets_.resize(keys_.size());
  }

  std::vector<double> keys_;
  std::vector<Position> targets_;
  std::size_t size_ = 0;
};

}  // namespace dbscan::detail
