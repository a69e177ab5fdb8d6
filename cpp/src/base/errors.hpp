#pragma once

#include <sstream>
#include <stdexcept>

namespace dbscan::detail {

/// Throws std::invalid_argument, with the parts printed one after another as its message.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  std::ostringstream message;
  message.exceptions(std::ios::badbit);
  message.precision(10);
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

}  // namespace dbscan::detail
