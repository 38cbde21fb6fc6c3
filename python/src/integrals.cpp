// Integrals from NumPy arrays of any strides.
#include "bindings.h"
#include "sbd/chemistry/integral_arrays.h"
#include "sbd/core/error.h"

namespace sbd::python {
namespace {

using Array = nb::ndarray<const double, nb::device::cpu>;

ArrayView view_of(const Array& array) {
  return {array.data(),
          {array.shape_ptr(), array.shape_ptr() + array.ndim()},
          {array.stride_ptr(), array.stride_ptr() + array.ndim()}};
}

/// PySCF's order of the blocks.
constexpr std::array block_order = {SpinPair::alpha_alpha, SpinPair::alpha_beta, SpinPair::beta_beta};

/// Takes one array of each kind, or for unrestricted orbitals, two of h1 and three of eri.
void construct(Integrals* self, const std::vector<Array>& h1, const std::vector<Array>& eri, double constant) {
  const nb::gil_scoped_release unlocked;
  if (h1.size() == 1 && eri.size() == 1) {
    new (self) Integrals(integrals_from_arrays(view_of(h1[0]), view_of(eri[0]), constant));
  } else if (h1.size() == 2 && eri.size() == 3) {
    new (self) Integrals(unrestricted_integrals_from_arrays(
        {view_of(h1[0]), view_of(h1[1])}, {view_of(eri[0]), view_of(eri[1]), view_of(eri[2])}, constant));
  } else {
    throw InputError("unrestricted integrals need h1 as (alpha, beta) and eri as (alpha-alpha, alpha-beta, beta-beta)");
  }
}

}  // namespace

void bind_integrals(nb::module_& module) {
  nb::class_<Integrals>(module, "Integrals")
      .def("__init__", construct)
      .def_prop_ro("orbitals", &Integrals::orbitals)
      .def_prop_ro("restricted", &Integrals::restricted)
      .def_prop_ro("constant", &Integrals::constant)
      .def("one_electron", [](const Integrals& integrals,
                              bool beta) { return to_array(integrals.one_electron(beta ? Spin::beta : Spin::alpha)); })
      .def("two_electron", [](const Integrals& integrals, std::size_t block) {
        return to_array(integrals.two_electron(block_order.at(block)));
      });
}

}  // namespace sbd::python
