#include "precomputed.hpp"

#include <dbscan/precomputed.hpp>

#include "options.hpp"

namespace dbscan::binding {
namespace {

Vector<std::int64_t> labels_of(const Distances& distances, std::size_t rows, double eps,
                               std::int64_t min_pts, const PythonOptions& given,
                               std::optional<Vector<bool>>& core) {
  const Options options = given.for_rows(rows);
  const Labels labels(rows, core);
  without_gil([&] { cluster_precomputed_into(labels.output, distances, eps, min_pts, options); });
  return labels.array;
}

template <class T>
const T* aligned_data(const Vector<T>& array) {
  const auto address =
      reinterpret_cast<std::uintptr_t>(static_cast<const py::array&>(array).data());
  if (array.ndim() != 1 || address % alignof(T) != 0) {
    throw py::value_error("the graph's arrays must be 1-D and aligned; pass a copy of the graph");
  }
  return array.data();
}

/// Adds one overload. pybind11 prefers the one that needs no conversion.
template <class Index, class Real>
void bind_graph(py::module_& module) {
  module.def("cluster_graph", [](const Vector<Index>& starts, const Vector<Index>& columns,
                                 const Vector<Real>& distances, double eps, std::int64_t min_pts,
                                 std::optional<Vector<bool>> core, const PythonOptions& given) {
    if (starts.size() == 0 || columns.size() != distances.size()) {
      throw py::value_error("the graph needs row pointers, and one column index for each distance");
    }
    const Graph<Index, Real> graph{
        aligned_data(starts), aligned_data(columns), aligned_data(distances),
        static_cast<std::size_t>(starts.size() - 1), static_cast<std::size_t>(columns.size())};
    return labels_of(graph, graph.rows, eps, min_pts, given, core);
  });
}

}  // namespace

void bind_precomputed(py::module_& module) {
  module.def("cluster_matrix", [](const py::array& array, double eps, std::int64_t min_pts,
                                  std::optional<Vector<bool>> core, const PythonOptions& given) {
    const Points matrix = view_of(array);
    return labels_of(matrix, matrix.rows, eps, min_pts, given, core);
  });
  bind_graph<std::int32_t, float>(module);
  bind_graph<std::int32_t, double>(module);
  bind_graph<std::int64_t, float>(module);
  bind_graph<std::int64_t, double>(module);
}

}  // namespace dbscan::binding
