// The native half of the Python package. fastsbd/_core.pyi declares what it exports.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <span>

namespace sbd::python {

namespace nb = nanobind;

/// Releases the GIL for the length of a call.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// A flat NumPy array with a copy of the elements.
template <class T>
nb::object to_array(std::span<const T> elements) {
  return nb::ndarray<nb::numpy, T>(const_cast<T*>(elements.data()), {elements.size()}).cast(nb::rv_policy::copy);
}

void bind_growth(nb::module_& module);
void bind_integrals(nb::module_& module);
void bind_options(nb::module_& module);
void bind_readers(nb::module_& module);
void bind_solve(nb::module_& module);

}  // namespace sbd::python
