#include "features.hpp"

#include <string>

namespace dbscan::binding {
namespace {

template <class Word>
Bits words_of(const py::array& array) {
  if (!Vector<Word>::check_(array) || array.ndim() != 2) {
    throw py::type_error("bits must be a 2-D contiguous array of unsigned integers");
  }
  return {static_cast<const Word*>(array.data()), static_cast<std::size_t>(array.shape(0)),
          static_cast<std::size_t>(array.shape(1))};
}

Bits bits_of(const py::array& array, std::size_t columns) {
  Bits bits = array.itemsize() == 1   ? words_of<std::uint8_t>(array)
              : array.itemsize() == 2 ? words_of<std::uint16_t>(array)
              : array.itemsize() == 4 ? words_of<std::uint32_t>(array)
                                      : words_of<std::uint64_t>(array);
  bits.columns = columns;
  return bits;
}

}  // namespace

Features features_of(const py::object& given) {
  const auto fields = given.cast<py::tuple>();
  const auto kind = fields[0].cast<std::string>();
  const auto arrays = fields[1].cast<py::tuple>();
  const auto columns = fields[3].cast<std::size_t>();
  if (kind == "dense") return view_of(borrowed_array(arrays[0]));
  if (kind == "bits") return bits_of(borrowed_array(arrays[0]), columns);
  return with_csr_arrays(
      arrays,
      [&]<class Index, class Real>(const Index* starts, const Index* indices, const Real* values,
                                   std::size_t rows, std::size_t entries) -> Features {
        return Sparse<Index, Real>{starts, indices, values, rows, columns, entries};
      });
}

void bind_features(py::module_& module) {
  py::class_<FeaturePredictor>(module, "FeaturePredictor")
      .def(py::init([](const py::object& fitted, double eps, std::int64_t min_pts,
                       const Vector<std::int64_t>& labels, const Vector<bool>& core,
                       const PythonOptions& given) {
        const Features rows = features_of(fitted);
        const Options options = given.for_rows(rows_of(rows));
        const auto* numbers = one_a_row(labels, rows_of(rows), "labels");
        const auto* flags = core_flags(core, rows_of(rows));
        return without_gil(
            [&] { return FeaturePredictor(rows, eps, min_pts, numbers, flags, options); });
      }))
      .def("predict",
           [](const FeaturePredictor& self, const py::object& added, const PythonOptions& given) {
             const Features rows = features_of(added);
             const Options options = given.for_rows(rows_of(rows));
             return to_array(without_gil([&] { return self.predict(rows, options); }));
           })
      .def("nearest",
           [](const FeaturePredictor& self, const py::object& added, const PythonOptions& given) {
             const Features rows = features_of(added);
             const Options options = given.for_rows(rows_of(rows));
             return to_arrays(without_gil([&] { return self.nearest(rows, options); }));
           });
}

}  // namespace dbscan::binding
