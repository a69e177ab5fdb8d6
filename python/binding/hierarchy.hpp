#pragma once

#include <dbscan/hierarchy.hpp>

#include "arrays.hpp"

namespace dbscan::binding {

/// The core distances and the edges, as two arrays that take over the hierarchy's memory.
py::tuple to_arrays(Hierarchy&& tree);

void bind_hierarchy(py::module_& module);

}  // namespace dbscan::binding
