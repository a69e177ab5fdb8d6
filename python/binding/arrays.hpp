#pragma once

#include <pybind11/numpy.h>

#include <dbscan/choose_eps.hpp>
#include <dbscan/cluster.hpp>
#include <dbscan/nearest.hpp>
#include <optional>
#include <vector>

namespace dbscan::binding {

namespace py = pybind11;

template <class T>
using Vector = py::array_t<T, py::array::c_style>;

/// A view of a 2-D array, which must outlive it.
Points view_of(const py::array& array);

/// An array that Python holds. A cast would make a temporary one of anything else.
py::array borrowed_array(const py::handle& given);

template <class T>
const T* aligned_data(const py::array& array) {
  const auto address = reinterpret_cast<std::uintptr_t>(array.data());
  if (!Vector<T>::check_(array) || array.ndim() != 1 || address % alignof(T) != 0) {
    throw py::type_error(
        "a CSR matrix's arrays must be 1-D, contiguous, aligned and of known types");
  }
  return static_cast<const T*>(array.data());
}

/// Calls `work(starts, indices, values, rows, entries)` with the three arrays of a CSR matrix, each
/// as a pointer of its own type.
template <class Work>
auto with_csr_arrays(const py::tuple& arrays, const Work& work) {
  const py::array starts = borrowed_array(arrays[0]);
  const py::array indices = borrowed_array(arrays[1]);
  const py::array values = borrowed_array(arrays[2]);
  if (starts.size() == 0 || indices.size() != values.size()) {
    throw std::invalid_argument("it needs row pointers, and one column index for each value");
  }
  const auto call = [&]<class Index, class Real>(Index /*type*/, Real /*type*/) {
    return work(aligned_data<Index>(starts), aligned_data<Index>(indices),
                aligned_data<Real>(values), static_cast<std::size_t>(starts.size() - 1),
                static_cast<std::size_t>(indices.size()));
  };
  const auto with_index = [&](auto index) {
    return values.itemsize() == 4 ? call(index, float{}) : call(index, double{});
  };
  return starts.itemsize() == 4 ? with_index(std::int32_t{}) : with_index(std::int64_t{});
}

/// The data of an array that must have one value a row.
template <class T>
const T* one_a_row(const Vector<T>& array, std::size_t rows, const char* name) {
  if (array.ndim() != 1 || static_cast<std::size_t>(array.size()) != rows) {
    throw py::value_error(std::string(name) + " must have one value for each of the " +
                          std::to_string(rows) + " rows");
  }
  return array.data();
}

inline const std::uint8_t* core_flags(const Vector<bool>& core, std::size_t rows) {
  return reinterpret_cast<const std::uint8_t*>(one_a_row(core, rows, "core"));
}

/// A new array of labels, and the engine's view of it and of the caller's core flags.
struct Labels {
  Labels(std::size_t rows, std::optional<Vector<bool>>& core);

  Vector<std::int64_t> array;
  Output output;
};

/// An array that takes over a vector's memory.
template <class T>
Vector<T> to_array(std::vector<T>&& values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(owned.get(), [](void* p) { delete static_cast<std::vector<T>*>(p); });
  const std::vector<T>& kept = *owned.release();
  return Vector<T>(static_cast<py::ssize_t>(kept.size()), kept.data(), owner);
}

// These give the members of a result as arrays, in their order.
py::tuple to_arrays(Nearest found);
py::tuple to_arrays(Sweep found);

}  // namespace dbscan::binding
