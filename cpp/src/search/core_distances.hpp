#pragma once

#include <cstdint>
#include <span>

#include "search/nearest_search.hpp"

namespace dbscan::detail {

/// For each point, the other points that are strictly nearer to it than its core distance.
class InnerNeighbours {
 public:
  /// A list may hold up to `most_each` points. A point with more has none at all.
  InnerNeighbours(std::size_t points, std::size_t most_each)
      : width_(most_each), sizes_(points), lists_(points * most_each) {
    DBSCAN_ASSERT(most_each < unknown);
  }

  /// `listed` starts with the point itself.
  void set(Position point, std::span<const Position> listed, bool is_complete) {
    const auto others = listed.subspan(listed.empty() ? 0 : 1);
    const bool fits = is_complete && others.size() <= width_;
    sizes_[point] = fits ? static_cast<std::uint8_t>(others.size()) : unknown;
    if (fits) std::ranges::copy(others, lists_.data() + (point * width_));
  }

  /// Whether the point's list has all its inner neighbours, but for any that `keep_if` took out.
  [[nodiscard]] bool is_known(Position point) const { return sizes_[point] != unknown; }

  /// Takes the neighbours that fail `test` out of a point's list, and returns the rest.
  template <class Test>
  std::span<const Position> keep_if(Position point, const Test& test) {
    if (!is_known(point)) return {};
    Position* list = lists_.data() + (point * width_);
    std::size_t kept = 0;
    for (const Position neighbour : std::span(list, sizes_[point])) {
      list[kept] = neighbour;
      kept += test(neighbour) ? 1 : 0;
    }
    sizes_[point] = static_cast<std::uint8_t>(kept);
    return {list, kept};
  }

 private:
  static constexpr std::uint8_t unknown = UINT8_MAX;

  std::size_t width_;
  Buffer<std::uint8_t> sizes_;
  Buffer<Position> lists_;
};

/// For each position, the lowest key at which it is a core point, or infinity if that is above
/// `highest`. No weight may be negative. It also fills `inner`, if that is given.
Buffer<double> core_distance_keys(const NearestSearch& search, std::int64_t min_pts, double highest,
                                  InnerNeighbours* inner, Team& team);

/// Takes a key for each position, and writes the eps that it stands for at that position's row.
inline void write_by_row(const NearestSearch& search, const double* keys, double* out, Team& team) {
  const Tree& tree = search.targets().tree();
  team.for_each(tree.size(), 4096,
                [&](std::size_t i) { out[tree.row(i)] = search.eps_for(keys[i]); });
}

}  // namespace dbscan::detail
