#pragma once

#include "index/tree.hpp"
#include "wide/sketch_plan.hpp"

namespace dbscan::detail {

/// Wide rows in the three forms that filter them, from the coarsest to the finest: leading
/// coordinates for the tree and its boxes, sketches for the leaves, and whole quantised rows.
class Sketches {
 public:
  Sketches(const SketchPlan& plan, const Dataset& data, std::span<const Row> rows,
           const Kernels& kernels, Team& team);

  [[nodiscard]] const float* leading(Row row) const { return &leading_[row * leading_dims]; }

  /// Lays the sketches out in the order of `tree`, and lets go of the leading coordinates.
  void arrange(const Tree& tree, Team& team);
  [[nodiscard]] SketchView view(const Tree& tree) const {
    return {tree.nodes(), packs_.data(), sketch_squares_.data(), row_squares_.data(),
            plan_.packs()};
  }

  /// Bounds on the distance between a row of ours and a row of `other`.
  struct Bounds {
    double low;
    double high;
  };
  [[nodiscard]] Bounds bounds(Row row, const Sketches& other, Row other_row) const;

 private:
  [[nodiscard]] const std::int16_t* vector(Row row) const { return &vectors_[row * width_]; }
  /// Widens the quantised `rows` into `floats`.
  Matrix widen(std::span<const Row> rows, Buffer<float>& floats) const;
  void store(const Node& leaf, std::size_t slot, std::size_t first,
             std::span<const std::int16_t> values);
  void arrange_leaf(const Node& leaf, std::span<const Row> rows);

  const SketchPlan& plan_;
  const Kernels& kernels_;
  std::size_t width_;
  Buffer<std::int16_t> vectors_;  // These three are by row,
  Buffer<std::int32_t> squares_;
  Buffer<float> leading_;
  Buffer<Pack> packs_;  // and these by position.
  Buffer<std::int32_t> sketch_squares_;
  Buffer<std::int32_t> row_squares_;
};

}  // namespace dbscan::detail
