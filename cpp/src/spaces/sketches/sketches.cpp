#include "spaces/sketches/sketches.hpp"

#include <algorithm>
#include <cstring>

namespace dbscan::detail {

Sketches::Sketches(const SketchPlan& plan, const Dataset& data, std::span<const Row> rows,
                   Team& team)
    : plan_(plan),
      data_(data),
      width_(plan.quantiser.width()),
      vectors_(data.points.rows * width_),
      squares_(data.points.rows),
      leading_(data.points.rows * leading_dims) {
  constexpr std::size_t batch = 32;
  team.for_ranges(rows.size(), batch, [&](std::size_t first, std::size_t last) {
    const auto some = rows.subspan(first, last - first);
    Buffer<double> values(data.dims());
    for (const Row& row : some) {
      data.read({&row, 1}, values.data(), data.dims());
      const bool exact = plan.quantiser.quantise(values.data(), &vectors_[row * width_]);
      if (!exact && is_exact_.load(std::memory_order_relaxed)) is_exact_ = false;
      squares_[row] = kernels_.dot(vector(row), vector(row), width_);
    }
    Buffer<float> floats;
    float coordinates[batch * panel_width];
    plan.directions.project(widen(some, floats), 0, coordinates);
    for (std::size_t i = 0; i < some.size(); ++i) {
      std::copy_n(&coordinates[i * panel_width], leading_dims, &leading_[some[i] * leading_dims]);
    }
  });
}

Matrix Sketches::widen(std::span<const Row> rows, Buffer<float>& floats) const {
  floats = Buffer<float>(rows.size() * width_);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::copy_n(vector(rows[i]), width_, &floats[i * width_]);
  }
  return {floats.data(), rows.size(), width_, width_, 1};
}

void Sketches::arrange(const Tree& tree, Team& team) {
  tree_ = &tree;
  leading_columns_ = {tree, leading_dims, team, [&](std::span<const Row> rows, float* out) {
                        for (const Row row : rows) {
                          out = std::copy_n(leading(row), leading_dims, out);
                        }
                      }};
  leading_ = {};
  const std::size_t packs = tree.size() * plan_.packs();
  packs_ = Buffer<Pack>(packs + leaf_capacity);
  std::fill_n(&packs_[packs], leaf_capacity, 0);
  for (auto* squares : {&sketch_squares_, &query_squares_}) {
    *squares = Buffer<std::int32_t>(tree.size() + leaf_capacity);
    std::fill_n(squares->data(), tree.size() + leaf_capacity, 0);
  }
  tree.for_leaves(team, [&](NodeId leaf) {
    arrange_leaf(tree[leaf], tree.rows(leaf));
    team.checkpoint();
  });
}

void Sketches::store(const Node& leaf, std::size_t slot, std::size_t first,
                     std::span<const std::int16_t> values) {
  DBSCAN_ASSERT(first % 4 == 0 && values.size() % 4 == 0 && first + values.size() <= plan_.dims);
  Pack* packs = &packs_[(leaf.first * plan_.packs()) + slot];
  std::int32_t square = 0;
  std::int32_t sum = 0;
  if (plan_.int8_step == 0) {
    for (std::size_t k = 0; k < values.size(); k += 2) {
      std::memcpy(&packs[(first + k) / 2 * leaf.size], &values[k], sizeof(Pack));
    }
    for (const std::int16_t value : values) square += value * value;
  } else {
    const float scale = 1 / plan_.int8_step;
    Scratch<std::uint8_t, 1024> scratch(values.size());
    std::uint8_t* bytes = scratch.data();
    for (std::size_t k = 0; k < values.size(); ++k) {
      const auto raised =
          static_cast<std::int32_t>((static_cast<float>(values[k]) * scale) + 128.5F);
      const std::int32_t value = std::clamp(raised, 0, 255) - 128;
      bytes[k] = static_cast<std::uint8_t>(value + 128);
      square += value * value;
      sum += value;
    }
    for (std::size_t k = 0; k < values.size(); k += 4) {
      std::memcpy(&packs[(first + k) / 4 * leaf.size], &bytes[k], sizeof(Pack));
    }
  }
  sketch_squares_[leaf.first + slot] += square;
  query_squares_[leaf.first + slot] += square + (2 * 128 * sum);
}

void Sketches::arrange_leaf(const Node& leaf, std::span<const Row> rows) {
  if (plan_.dims == width_) {
    for (std::size_t slot = 0; slot < leaf.size; ++slot) {
      store(leaf, slot, 0, {vector(rows[slot]), width_});
    }
    return;
  }
  Buffer<float> floats;
  const Matrix matrix = widen(rows, floats);
  for (std::size_t first = 0; first < plan_.dims; first += panel_width) {
    float coordinates[leaf_capacity * panel_width];
    plan_.directions.project(matrix, first / panel_width, coordinates);
    for (std::size_t slot = 0; slot < leaf.size; ++slot) {
      std::int16_t rounded[panel_width];
      std::transform(&coordinates[slot * panel_width], &coordinates[(slot + 1) * panel_width],
                     rounded, round_to_int16);
      store(leaf, slot, first, {rounded, std::min(panel_width, plan_.dims - first)});
    }
  }
}

}  // namespace dbscan::detail
