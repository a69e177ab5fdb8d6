// This is the one list of the spaces that exist.

#include <array>

#include "spaces/float32/float32_space.hpp"
#include "spaces/float64_space.hpp"
#include "spaces/sketches/sketch_space.hpp"
#include "spaces/space.hpp"

namespace dbscan::detail {
namespace {

/// From the fastest to the most precise. Each returns null if it does not suit the search.
constexpr std::array makers{make_discrete_minkowski_space, make_sketch_space, make_float32_space,
                            make_float64_space};

}  // namespace

std::unique_ptr<Space> SpaceChoices::next(std::span<const Row> rows, Team& team) {
  DBSCAN_ASSERT(!rows.empty());
  for (;;) {
    DBSCAN_ASSERT(tried_ < makers.size());
    if (auto space = makers[tried_++](data_, rows, profile_, team)) return space;
  }
}

}  // namespace dbscan::detail
