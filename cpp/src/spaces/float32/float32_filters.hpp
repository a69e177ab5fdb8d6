#pragma once

#include <memory>

#include "spaces/float32/rounding.hpp"
#include "spaces/float32/sieve.hpp"
#include "spaces/space.hpp"
#include "tree/columns.hpp"

namespace dbscan::detail {

/// The rounded rows of one tree.
struct Float32Rows {
  const Tree* tree = nullptr;
  Columns<float> columns;
  Buffer<Octet> octets;  // They are filled only if there is a sieve.
  /// A float32 reduced distance has not been rounded at all if it is below this limit for both the
  /// queries and the targets. It is 0 unless the rows are on a lattice.
  double exact_below = 0;
  bool is_clamped = false;
};

/// What a filter needs in order to compare two sets of rounded rows.
struct Float32Sides {
  const Float32Rows& queries;
  const Float32Rows& targets;
  const Float32Rounding& rounding;
  const std::optional<Sieve>& sieve;
  const Formula& formula;
};

/// Usually each query has an error band of its own, so that an outlier's wide band costs the others
/// nothing. In few dimensions that would take too long, so all queries share the widest band.
inline bool shares_one_band(std::size_t dims) { return dims <= few_dims; }

std::unique_ptr<RangeFilter> float32_range_filter(const Float32Sides& sides, double radius,
                                                  Team& team);
std::unique_ptr<NearestFilter> float32_nearest_filter(const Float32Sides& sides);

}  // namespace dbscan::detail
