#pragma once

#include <pybind11/numpy.h>

#include <dbscan/cluster.hpp>
#include <optional>
#include <vector>

namespace dbscan::binding {

namespace py = pybind11;

template <class T>
using Vector = py::array_t<T, py::array::c_style>;

/// A view of a 2-D array, which must outlive it.
Points view_of(const py::array& array);

/// The data of an array that must have one value a row.
template <class T>
const T* one_a_row(const Vector<T>& array, std::size_t rows, const char* name) {
  if (array.ndim() != 1 || static_cast<std::size_t>(array.size()) != rows) {
    throw py::value_error(std::string(name) + " must have one value for each of the " +
                          std::to_string(rows) + " rows");
  }
  return array.data();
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

}  // namespace dbscan::binding
