#include "arrays.hpp"

#include <array>
#include <bit>

namespace dbscan::binding {
namespace {

Scalar scalar_of(const py::dtype& dtype) {
  using enum Scalar;
  constexpr std::array floats{float16, float32, float64};
  constexpr std::array integers{int8, int16, int32, int64};
  constexpr std::array naturals{uint8, uint16, uint32, uint64};
  constexpr char foreign = std::endian::native == std::endian::little ? '>' : '<';

  const auto bytes = static_cast<std::size_t>(dtype.itemsize());
  if (bytes <= 8 && dtype.byteorder() != foreign) {
    const auto width = static_cast<std::size_t>(std::countr_zero(bytes));
    if (dtype.kind() == 'f') return floats.at(width - 1);
    if (dtype.kind() == 'i') return integers.at(width);
    if (dtype.kind() == 'u') return naturals.at(width);
  }
  throw py::type_error("the engine cannot read values of type " + std::string(py::str(dtype)));
}

}  // namespace

Points view_of(const py::array& array) {
  if (array.ndim() != 2) throw py::value_error("the engine reads 2-D arrays only");
  return {array.data(),
          scalar_of(array.dtype()),
          static_cast<std::size_t>(array.shape(0)),
          static_cast<std::size_t>(array.shape(1)),
          array.strides(0),
          array.strides(1)};
}

py::array borrowed_array(const py::handle& given) {
  if (!py::isinstance<py::array>(given)) throw py::type_error("the engine reads NumPy arrays only");
  return py::reinterpret_borrow<py::array>(given);
}

py::tuple to_arrays(Nearest found) {
  return py::make_tuple(to_array(std::move(found.labels)), to_array(std::move(found.distances)),
                        to_array(std::move(found.rows)));
}

py::tuple to_arrays(Sweep found) {
  return py::make_tuple(to_array(std::move(found.n_clusters)), to_array(std::move(found.n_core)),
                        to_array(std::move(found.n_noise)), to_array(std::move(found.n_largest)));
}

// Past the limit the engine refuses the call before it writes, so nothing need be allocated.
Labels::Labels(std::size_t rows, std::optional<Vector<bool>>& core)
    : array(static_cast<py::ssize_t>(rows <= max_rows ? rows : 0)), output{array.mutable_data()} {
  if (!core) return;
  one_a_row(*core, rows, "core");
  output.core = reinterpret_cast<std::uint8_t*>(core->mutable_data());
}

}  // namespace dbscan::binding
