#pragma once

#include <cstddef>
#include <vector>

#include "parallel/team.hpp"

namespace dbscan::detail {

/// Has the team ask the system for the pages of some memory, if that is large. It writes nothing.
void fault_in(void* memory, std::size_t bytes, Team& team);

/// Returns `std::vector<T>(size, value)`. Only one thread can fill a vector, but most of its time
/// would go to page faults, and the team can take those first.
template <class T>
std::vector<T> filled_vector(std::size_t size, T value, Team& team) {
  std::vector<T> values;
  values.reserve(size);
  fault_in(values.data(), size * sizeof(T), team);
  values.resize(size, value);
  return values;
}

}  // namespace dbscan::detail
