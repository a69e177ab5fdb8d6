#pragma once

#include <cstddef>
#include <cstdint>
#include <dbscan/options.hpp>
#include <dbscan/points.hpp>
#include <sstream>
#include <stdexcept>

namespace dbscan::detail {

/// Throws std::invalid_argument, with the parts printed in a row as its message.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  std::ostringstream message;
  message.exceptions(std::ios::badbit);
  message.precision(10);
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

void check_eps(double eps);
void check_min_pts(std::int64_t min_pts);
void check_rows(std::size_t rows);

/// Refuses the options that have no meaning in the choice of eps.
void check_eps_options(const Points& points, const Options& options);

/// Checks the shape of the points, and that the options suit it and each other. It reads no rows.
void check_options(const Points& points, const Options& options);

}  // namespace dbscan::detail
