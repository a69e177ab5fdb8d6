#pragma once

#include <cstdint>
#include <optional>

#include "index/columns.hpp"
#include "search/route.hpp"
#include "wide/sketches.hpp"

namespace dbscan::detail {

/// Some rows of a data set, ready to be searched or to search with. Of the columns, it fills those
/// that the route and the options call for. The data and the route must outlive it.
struct Index {
  /// Moves the progress to `end`.
  Index(const Dataset& dataset, Selection rows, const Route& chosen, double end, Team& team);
  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;

  const Dataset& data;
  const Route& route;
  Grain grain;  // The route's, unless the rows turn out too far apart to share a float32 band.
  std::optional<Sketches> sketches;
  Tree tree;
  Columns<double> float64;
  Columns<float> float32;  // The plan's rounded coordinates, or the sketches' leading ones.
  Buffer<Octet> octets;    // For the plan's sieve.
  Columns<double> real_times;
  Columns<std::uint64_t> integer_times;
  Columns<std::uint64_t> groups;
};

}  // namespace dbscan::detail
