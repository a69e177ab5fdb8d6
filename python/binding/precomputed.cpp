#include "precomputed.hpp"

#include <array>
#include <dbscan/precomputed.hpp>

#include "features.hpp"
#include "hierarchy.hpp"
#include "options.hpp"

namespace dbscan::binding {
namespace {

/// A view of a matrix, or of a tuple of the three arrays of a graph.
Distances distances_of(const py::object& given) {
  if (!py::isinstance<py::tuple>(given)) return view_of(borrowed_array(given));
  return with_csr_arrays(
      given,
      []<class Index, class Real>(const Index* starts, const Index* columns, const Real* distances,
                                  std::size_t rows, std::size_t entries) -> Distances {
        return Graph<Index, Real>{starts, columns, distances, rows, entries};
      });
}

template <class To, class From>
std::vector<To> to_vector(const Vector<From>& array) {
  return {array.data(), array.data() + array.size()};
}

/// Raises `BadDistancesError` with the name of the fault, the row and the column as its arguments.
void bind_bad_distances(py::module_& module) {
  static const py::handle type =
      py::exception<BadDistances>(module, "BadDistancesError", PyExc_ValueError).release();
  py::register_local_exception_translator([](std::exception_ptr failure) {
    try {
      std::rethrow_exception(std::move(failure));
    } catch (const BadDistances& error) {
      constexpr std::array faults{"not_a_number", "negative", "similarities", "one_triangle"};
      const char* fault = faults.at(static_cast<std::size_t>(error.fault));
      py::set_error(type, py::make_tuple(fault, error.row, error.column));
    }
  });
}

void bind_model(py::module_& module) {
  module.def("fit_precomputed", [](const py::object& given, double eps, std::int64_t min_pts,
                                   const PythonOptions& python_options) {
    const Distances distances = distances_of(given);
    const Options options = python_options.for_rows(rows_of(distances));
    auto model = without_gil([&] { return fit_precomputed(distances, eps, min_pts, options); });
    return py::make_tuple(
        to_array(std::move(model.result.labels)), to_array(std::move(model.result.core)),
        to_array(std::move(model.core_clusters)), to_array(std::move(model.missing)));
  });
  py::class_<PrecomputedModel>(module, "PrecomputedModel")
      .def(py::init([](double eps, const Vector<std::int64_t>& labels,
                       const Vector<std::int64_t>& core_clusters, const Vector<bool>& missing) {
        return PrecomputedModel{eps,
                                {to_vector<std::int64_t>(labels), {}},
                                to_vector<std::int64_t>(core_clusters),
                                to_vector<std::uint8_t>(missing)};
      }))
      .def("predict", [](const PrecomputedModel& model, const PythonOptions& python_fitted,
                         const py::object& given, const PythonOptions& python_options) {
        const Distances distances = distances_of(given);
        const Options fitted = python_fitted.for_rows(model.result.labels.size());
        const Options options = python_options.for_rows(rows_of(distances));
        return to_array(
            without_gil([&] { return predict_precomputed(model, fitted, distances, options); }));
      });
}

void bind_searches(py::module_& module) {
  module.def("k_distances_precomputed", [](const py::object& given, std::int64_t min_pts,
                                           const PythonOptions& python_options) {
    const Distances distances = distances_of(given);
    const Options options = python_options.for_rows(rows_of(distances));
    return to_array(
        without_gil([&] { return k_distances_precomputed(distances, min_pts, options); }));
  });
  module.def("sweep_precomputed", [](const py::object& given, const std::vector<double>& eps_values,
                                     std::int64_t min_pts, const PythonOptions& python_options) {
    const Distances distances = distances_of(given);
    const Options options = python_options.for_rows(rows_of(distances));
    return to_arrays(
        without_gil([&] { return sweep_precomputed(distances, eps_values, min_pts, options); }));
  });
  module.def("hierarchy_precomputed", [](const py::object& given, std::int64_t min_pts,
                                         const PythonOptions& python_options) {
    const Distances distances = distances_of(given);
    const Options options = python_options.for_rows(rows_of(distances));
    return to_arrays(
        without_gil([&] { return hierarchy_precomputed(distances, min_pts, options); }));
  });
}

}  // namespace

void bind_precomputed(py::module_& module) {
  bind_bad_distances(module);
  bind_model(module);
  bind_searches(module);
  module.def("cluster_precomputed", [](const py::object& given, double eps, std::int64_t min_pts,
                                       std::optional<Vector<bool>> core,
                                       const PythonOptions& python_options) {
    const Distances distances = distances_of(given);
    const Options options = python_options.for_rows(rows_of(distances));
    const Labels labels(rows_of(distances), core);
    without_gil([&] { cluster_precomputed_into(labels.output, distances, eps, min_pts, options); });
    return labels.array;
  });
}

}  // namespace dbscan::binding
