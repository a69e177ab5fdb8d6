#include "hierarchy.hpp"

#include <dbscan/select.hpp>

#include "features.hpp"
#include "options.hpp"

namespace dbscan::binding {
namespace {

HierarchyView view_of(const Vector<double>& core_distances, const Vector<Edge>& edges) {
  return {core_distances.data(), static_cast<std::size_t>(core_distances.size()), edges.data(),
          static_cast<std::size_t>(edges.size())};
}

/// The memory of an array that the caller wants filled, or null if it passed None.
template <class T>
T* to_fill(std::optional<Vector<T>>& array, std::size_t rows) {
  if (!array) return nullptr;
  one_a_row(*array, rows, "each output");
  return array->mutable_data();
}

void bind_select(py::module_& module) {
  module.def("select", [](const Vector<double>& core_distances, const Vector<Edge>& edges,
                          std::int64_t min_cluster_size, bool leaf, double min_eps,
                          double max_cluster_size, bool allow_single_cluster,
                          std::optional<Vector<double>> probabilities,
                          std::optional<Vector<double>> outlier_scores,
                          std::optional<Vector<std::uint32_t>> last_cluster,
                          std::optional<Vector<double>> exit_eps, const PythonOptions& given) {
    const HierarchyView tree = view_of(core_distances, edges);
    const Options options = given.for_rows(tree.rows);
    const SelectionRule rule{leaf ? Method::leaf : Method::eom, min_eps, max_cluster_size,
                             allow_single_cluster};
    Vector<std::int64_t> labels(core_distances.size());
    const SelectionOutput output{labels.mutable_data(), to_fill(probabilities, tree.rows),
                                 to_fill(outlier_scores, tree.rows),
                                 to_fill(last_cluster, tree.rows), to_fill(exit_eps, tree.rows)};
    auto clusters =
        without_gil([&] { return select_into(output, tree, min_cluster_size, rule, options); });
    return py::make_tuple(labels, to_array(std::move(clusters)));
  });
}

}  // namespace

py::tuple to_arrays(Hierarchy&& tree) {
  Hierarchy owned = std::move(tree);
  return py::make_tuple(to_array(std::move(owned.core_distances)),
                        to_array(std::move(owned.edges)));
}

void bind_hierarchy(py::module_& module) {
  PYBIND11_NUMPY_DTYPE(Edge, a, b, weight);
  PYBIND11_NUMPY_DTYPE(Merge, left, right, eps, rows);
  PYBIND11_NUMPY_DTYPE(CondensedCluster, parent, birth_eps, end_eps, size, stability, label,
                       selected);
  module.def("hierarchy",
             [](const py::object& points, std::int64_t min_pts, const PythonOptions& given) {
               return with_rows(points, given, [&](const auto& rows, const Options& options) {
                 return to_arrays(without_gil([&] { return hierarchy(rows, min_pts, options); }));
               });
             });
  module.def("cut", [](const Vector<double>& core_distances, const Vector<Edge>& edges, double eps,
                       const PythonOptions& given) {
    const HierarchyView tree = view_of(core_distances, edges);
    const Options options = given.for_rows(tree.rows);
    return to_array(without_gil([&] { return cut(tree, eps, options).labels; }));
  });
  module.def("linkage", [](const Vector<double>& core_distances, const Vector<Edge>& edges) {
    const HierarchyView tree = view_of(core_distances, edges);
    return to_array(without_gil([&] { return linkage(tree); }));
  });
  bind_select(module);
}

}  // namespace dbscan::binding
