#pragma once

#include <pybind11/pybind11.h>

namespace dbscan::binding {

void bind_precomputed(pybind11::module_& module);

}  // namespace dbscan::binding
