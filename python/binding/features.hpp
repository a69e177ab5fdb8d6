#pragma once

#include <dbscan/features.hpp>

#include "options.hpp"

namespace dbscan::binding {

/// A view of what Python knows as `Features`, which must outlive it.
Features features_of(const py::object& given);

inline std::size_t rows_of(const Points& points) { return points.rows; }

/// The number of rows in `Features` or in `Distances`.
template <class... Kinds>
std::size_t rows_of(const std::variant<Kinds...>& rows) {
  return std::visit([](const auto& given) { return given.rows; }, rows);
}

/// Calls `work(rows, options)` with the `Points` of an array, or else with `Features`.
template <class Work>
auto with_rows(const py::object& given, const PythonOptions& options, const Work& work) {
  const auto call = [&](const auto& rows) { return work(rows, options.for_rows(rows_of(rows))); };
  if (py::isinstance<py::tuple>(given)) return call(features_of(given));
  return call(view_of(borrowed_array(given)));
}

void bind_features(py::module_& module);

}  // namespace dbscan::binding
