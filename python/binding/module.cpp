#include <dbscan/dbscan.hpp>

#include "features.hpp"
#include "hierarchy.hpp"
#include "options.hpp"
#include "precomputed.hpp"

namespace dbscan::binding {
namespace {

// Each function makes views, allocates, releases the GIL and calls. _core.pyi describes them.

void bind_cluster(py::module_& module) {
  module.def("instruction_set", &instruction_set);
  module.def("cluster", [](const py::object& points, double eps, std::int64_t min_pts,
                           std::optional<Vector<bool>> core, const PythonOptions& given) {
    return with_rows(points, given, [&](const auto& rows, const Options& options) {
      const Labels labels(rows_of(rows), core);
      without_gil([&] { cluster_into(labels.output, rows, eps, min_pts, options); });
      return labels.array;
    });
  });
}

void bind_predictor(py::module_& module) {
  py::class_<Predictor>(module, "Predictor")
      .def(py::init([](const py::array& array, double eps, std::int64_t min_pts,
                       const Vector<std::int64_t>& labels, const Vector<bool>& core,
                       const PythonOptions& given) {
        const Points points = view_of(array);
        const Options options = given.for_rows(points.rows);
        const auto* numbers = one_a_row(labels, points.rows, "labels");
        const auto* flags = core_flags(core, points.rows);
        return without_gil(
            [&] { return Predictor(points, eps, min_pts, numbers, flags, options); });
      }))
      .def("predict",
           [](const Predictor& self, const py::array& array, const PythonOptions& given) {
             const Points points = view_of(array);
             const Options options = given.for_rows(points.rows);
             return to_array(without_gil([&] { return self.predict(points, options); }));
           });
}

void bind_nearest(py::module_& module) {
  py::class_<NearestCore>(module, "NearestCore")
      .def(py::init([](const py::array& array, const Vector<std::int64_t>& labels,
                       const Vector<bool>& core, const PythonOptions& given) {
        const Points points = view_of(array);
        const Options options = given.for_rows(points.rows);
        const auto* numbers = one_a_row(labels, points.rows, "labels");
        const auto* flags = core_flags(core, points.rows);
        return without_gil([&] { return NearestCore(points, numbers, flags, options); });
      }))
      .def("nearest",
           [](const NearestCore& self, const py::array& array, const PythonOptions& given) {
             const Points points = view_of(array);
             const Options options = given.for_rows(points.rows);
             return to_arrays(without_gil([&] { return self.nearest(points, options); }));
           });
}

void bind_summary(py::module_& module) {
  module.def("summarise", [](const py::array& array, const Vector<std::int64_t>& labels,
                             const Vector<bool>& core, const PythonOptions& given) {
    const Points points = view_of(array);
    const Options options = given.for_rows(points.rows);
    const auto* numbers = one_a_row(labels, points.rows, "labels");
    const auto* flags = core_flags(core, points.rows);
    Summary found = without_gil([&] { return summarise(points, numbers, flags, options); });
    const auto table = [&, clusters = found.size.size()](std::vector<double>& values) {
      return to_array(std::move(values)).reshape({clusters, found.columns});
    };
    py::dict members;
    members["size"] = to_array(std::move(found.size));
    members["n_core"] = to_array(std::move(found.n_core));
    members["weight"] = to_array(std::move(found.weight));
    members["central_row"] = to_array(std::move(found.central_row));
    members["radius"] = to_array(std::move(found.radius));
    members["first_row"] = to_array(std::move(found.first_row));
    members["last_row"] = to_array(std::move(found.last_row));
    members["centre"] = table(found.centre);
    members["low"] = table(found.low);
    members["high"] = table(found.high);
    members["extent"] = table(found.extent);
    return members;
  });
}

void bind_choose_eps(py::module_& module) {
  module.def("k_distances",
             [](const py::object& points, std::int64_t min_pts, const PythonOptions& given) {
               return with_rows(points, given, [&](const auto& rows, const Options& options) {
                 return to_array(without_gil([&] { return k_distances(rows, min_pts, options); }));
               });
             });
  module.def("sweep", [](const py::object& points, const std::vector<double>& eps_values,
                         std::int64_t min_pts, const PythonOptions& given) {
    return with_rows(points, given, [&](const auto& rows, const Options& options) {
      return to_arrays(without_gil([&] { return sweep(rows, eps_values, min_pts, options); }));
    });
  });
}

}  // namespace
}  // namespace dbscan::binding

PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
  using namespace dbscan::binding;
  pybind11::register_local_exception<std::invalid_argument>(module, "RefusalError",
                                                            PyExc_ValueError);
  bind_options(module);
  bind_cluster(module);
  bind_precomputed(module);
  bind_predictor(module);
  bind_features(module);
  bind_nearest(module);
  bind_summary(module);
  bind_choose_eps(module);
  bind_hierarchy(module);
}
