#include "precomputed.hpp"

#include <array>
#include <dbscan/precomputed.hpp>

#include "options.hpp"

namespace dbscan::binding {
namespace {

template <class T>
const T* aligned_data(const py::array& array) {
  const auto address = reinterpret_cast<std::uintptr_t>(array.data());
  if (!Vector<T>::check_(array) || array.ndim() != 1 || address % alignof(T) != 0) {
    throw py::type_error("the graph's arrays must be 1-D, contiguous, aligned and of known types");
  }
  return static_cast<const T*>(array.data());
}

template <class Index, class Real>
Distances graph_of(const py::array& starts, const py::array& columns, const py::array& distances) {
  if (starts.size() == 0 || columns.size() != distances.size()) {
    throw std::invalid_argument("it needs row pointers, and one column index for each distance");
  }
  return Graph<Index, Real>{
      aligned_data<Index>(starts), aligned_data<Index>(columns), aligned_data<Real>(distances),
      static_cast<std::size_t>(starts.size() - 1), static_cast<std::size_t>(columns.size())};
}

/// An array that Python holds. A cast would make a temporary one of anything else.
py::array borrowed_array(const py::handle& given) {
  if (!py::isinstance<py::array>(given)) throw py::type_error("distances must be NumPy arrays");
  return py::reinterpret_borrow<py::array>(given);
}

/// A view of a matrix, or of a tuple of the three arrays of a graph.
Distances distances_of(const py::object& given) {
  if (!py::isinstance<py::tuple>(given)) return view_of(borrowed_array(given));
  const auto parts = py::reinterpret_borrow<py::tuple>(given);
  const py::array starts = borrowed_array(parts[0]);
  const py::array columns = borrowed_array(parts[1]);
  const py::array values = borrowed_array(parts[2]);
  if (starts.itemsize() == 4) {
    return values.itemsize() == 4 ? graph_of<std::int32_t, float>(starts, columns, values)
                                  : graph_of<std::int32_t, double>(starts, columns, values);
  }
  return values.itemsize() == 4 ? graph_of<std::int64_t, float>(starts, columns, values)
                                : graph_of<std::int64_t, double>(starts, columns, values);
}

std::size_t rows_of(const Distances& distances) {
  return std::visit([](const auto& given) { return given.rows; }, distances);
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

}  // namespace

void bind_precomputed(py::module_& module) {
  bind_bad_distances(module);
  bind_model(module);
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
