#pragma once

#include <dbscan/options.hpp>
#include <dbscan/points.hpp>

#include "base/ids.hpp"
#include "table/constraints.hpp"

namespace dbscan::detail {

/// The caller's arrays. It owns nothing.
struct Table {
  Table(const Points& given, const Options& options)
      : points(given), weights(options.weights), constraints{options.times, options.groups} {}

  [[nodiscard]] double weight(Row row) const { return weights != nullptr ? weights[row] : 1; }

  Points points;
  const double* weights;
  Constraints constraints;
};

}  // namespace dbscan::detail
