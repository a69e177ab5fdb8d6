#include "options.hpp"

#include <algorithm>
#include <climits>
#include <initializer_list>
#include <string_view>

namespace dbscan::binding {
namespace {

/// The enumerator called `name`, given all the names in their order.
template <class Enum>
Enum named(const std::string& name, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, name);
  if (found == names.end()) throw py::value_error("the engine has no setting '" + name + "'");
  return static_cast<Enum>(found - names.begin());
}

Times times_of(const PythonOptions& given, std::size_t rows) {
  if (!given.times) return {};
  if (const auto* whole = std::get_if<Vector<std::int64_t>>(&*given.times)) {
    const auto* eps = std::get_if<std::uint64_t>(&given.time_eps);
    if (eps == nullptr) throw py::type_error("time_eps must be an int for integer times");
    return IntegerTimes{one_a_row(*whole, rows, "times"), *eps};
  }
  return RealTimes{one_a_row(std::get<Vector<double>>(*given.times), rows, "times"),
                   std::visit([](auto eps) { return static_cast<double>(eps); }, given.time_eps)};
}

}  // namespace

Options PythonOptions::for_rows(std::size_t rows) const {
  Options options;
  options.metric = named<Metric>(metric, {"euclidean", "manhattan", "chebyshev", "minkowski",
                                          "cosine", "geo", "haversine", "jaccard", "hamming"});
  options.p = p;
  options.period = period;
  if (weights) options.weights = one_a_row(*weights, rows, "weights");
  options.times = times_of(*this, rows);
  if (groups) options.groups = one_a_row(*groups, rows, "groups");
  options.border = named<Border>(border, {"first", "noise", "nearest"});
  options.min_cluster_size = min_cluster_size;
  options.nan = named<Nan>(nan, {"raise", "noise"});
  options.threads = static_cast<unsigned>(std::min<std::size_t>(threads, UINT_MAX));
  options.progress = [this, silent = progress.is_none()](double fraction) {
    if (silent && fraction == 1) return true;
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    if (!silent) progress(fraction);
    return true;
  };
  return options;
}

void bind_options(py::module_& module) {
  py::class_<PythonOptions>(module, "Options")
      .def(py::init<>())
      .def_readwrite("metric", &PythonOptions::metric)
      .def_readwrite("p", &PythonOptions::p)
      .def_readwrite("period", &PythonOptions::period)
      .def_readwrite("weights", &PythonOptions::weights)
      .def_readwrite("times", &PythonOptions::times)
      .def_readwrite("time_eps", &PythonOptions::time_eps)
      .def_readwrite("groups", &PythonOptions::groups)
      .def_readwrite("border", &PythonOptions::border)
      .def_readwrite("min_cluster_size", &PythonOptions::min_cluster_size)
      .def_readwrite("nan", &PythonOptions::nan)
      .def_readwrite("threads", &PythonOptions::threads)
      .def_readwrite("progress", &PythonOptions::progress);
}

}  // namespace dbscan::binding
