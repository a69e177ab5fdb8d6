#pragma once

#include <pybind11/stl.h>

#include <dbscan/options.hpp>
#include <string>

#include "arrays.hpp"

namespace dbscan::binding {

/// What Python knows as `Options`. It keeps the arrays alive that the engine's options point to.
struct PythonOptions {
  /// The engine's options for a table of `rows` rows. Call it with the GIL held. Their progress
  /// callback takes the GIL back, and also lets Ctrl-C through.
  [[nodiscard]] Options for_rows(std::size_t rows) const;

  std::string metric = "euclidean";
  double p = 2;
  std::vector<double> period;
  std::optional<Vector<double>> weights;
  std::optional<std::variant<Vector<std::int64_t>, Vector<double>>> times;
  std::variant<std::uint64_t, double> time_eps;
  std::optional<Vector<std::int64_t>> groups;
  std::string border = "first";
  std::size_t min_cluster_size = 1;
  std::string nan = "raise";
  std::size_t threads = 0;
  py::object progress = py::none();
};

/// Runs `work` with the GIL released.
template <class Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release released;
  return work();
}

void bind_options(py::module_& module);

}  // namespace dbscan::binding
