#pragma once

#include "spaces/sketches/sketch_plan.hpp"
#include "tree/columns.hpp"

namespace dbscan::detail {

/// Wide rows in the three forms that filter them, from the coarsest to the finest: leading
/// coordinates for the tree and its boxes, sketches for the leaves, and whole quantised rows.
class Sketches {
 public:
  Sketches(const SketchPlan& plan, const Dataset& data, std::span<const Row> rows, Team& team);

  [[nodiscard]] const SketchPlan& plan() const { return plan_; }
  [[nodiscard]] const Dataset& data() const { return data_; }
  /// Whether every quantised row is exact, as `Quantiser::quantise` defines it.
  [[nodiscard]] bool is_exact() const { return is_exact_; }

  /// The leading coordinates of a row. They can be read until `arrange` is called.
  [[nodiscard]] const float* leading(Row row) const { return &leading_[row * leading_dims]; }

  /// Lays the rows out in the order of `tree`. The functions below need that.
  void arrange(const Tree& tree, Team& team);

  [[nodiscard]] const Tree& tree() const { return *tree_; }
  [[nodiscard]] ColumnsView<float> leading_columns() const { return leading_columns_.view(); }
  [[nodiscard]] SketchView view() const {
    return {tree_->nodes(), packs_.data(), sketch_squares_.data(), query_squares_.data(),
            plan_.packs()};
  }

  /// A squared distance, from whole quantised rows.
  struct Estimate {
    double reduced;
    bool may_be_far_too_low;  // That is so if either row may have been pulled in.
  };
  [[nodiscard]] Estimate estimate(Position position, const Sketches& other,
                                  Position other_position) const {
    const Row row = tree_->row(position);
    const Row other_row = other.tree_->row(other_position);
    const std::int32_t own = squares_[row];
    const std::int32_t theirs = other.squares_[other_row];
    const double product = kernels_.dot(vector(row), other.vector(other_row), width_);
    return {plan_.quantiser.reduced_of(static_cast<double>(own) + theirs - (2 * product)),
            Quantiser::at_surface(std::max(own, theirs))};
  }

  /// The same from the squared distance between two sketches, if the plan stores whole rows.
  [[nodiscard]] Estimate estimate_from(double square, Position position, const Sketches& other,
                                       Position other_position) const {
    DBSCAN_ASSERT(plan_.stores_whole_rows());
    return {plan_.quantiser.reduced_of(square),
            Quantiser::at_surface(
                std::max(sketch_squares_[position], other.sketch_squares_[other_position]))};
  }

 private:
  [[nodiscard]] const std::int16_t* vector(Row row) const { return &vectors_[row * width_]; }
  /// Widens the quantised `rows` into `floats`.
  Matrix widen(std::span<const Row> rows, Buffer<float>& floats) const;
  /// Stores some coordinates of one sketch, from the `first` on.
  void store(const Node& leaf, std::size_t slot, std::size_t first,
             std::span<const std::int16_t> values);
  void arrange_leaf(const Node& leaf, std::span<const Row> rows);

  const SketchPlan& plan_;
  const Dataset& data_;
  const Kernels& kernels_ = best_kernels();
  std::size_t width_;
  std::atomic<bool> is_exact_ = true;

  // These are indexed by row: the quantised rows, their squared lengths, and their coordinates
  // along the leading directions.
  Buffer<std::int16_t> vectors_;
  Buffer<std::int32_t> squares_;
  Buffer<float> leading_;

  // These are in the order of the tree. `SketchView` describes the last three.
  const Tree* tree_ = nullptr;
  Columns<float> leading_columns_;
  Buffer<Pack> packs_;
  Buffer<std::int32_t> sketch_squares_;
  Buffer<std::int32_t> query_squares_;
};

}  // namespace dbscan::detail
