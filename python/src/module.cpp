// The module, its errors, and the types that describe a basis and its amplitudes.
#include "bindings.h"
#include "sbd/sbd.h"

namespace sbd::python {
namespace {

using Words = nb::ndarray<const Word, nb::c_contig, nb::device::cpu>;

std::span<const Word> to_span(const Words& words) { return {words.data(), words.size()}; }

void translate_error(const std::exception_ptr& error, void* /*payload*/) {
  try {
    std::rethrow_exception(error);
  } catch (const InputError& input) {
    PyErr_SetString(PyExc_ValueError, input.what());
  } catch (const MemoryError& memory) {
    PyErr_SetString(PyExc_MemoryError, memory.what());
  }
}

/// Positions in the alpha and the beta list, determinant after determinant. Collective.
nb::object string_positions(const Basis& basis) {
  std::vector<std::int32_t> positions;
  for (const auto [alpha, beta] : basis.read(0, basis.size())) positions.insert(positions.end(), {alpha, beta});
  return to_array<std::int32_t>(positions);
}

void bind_basis(nb::module_& module) {
  nb::class_<StringList>(module, "StringList")
      .def("__init__",
           [](StringList* self, int orbitals, const Words& words) {
             new (self) StringList(orbitals, {words.data(), words.data() + words.size()});
           })
      .def_static("all", &StringList::all, WithoutGil())
      .def_prop_ro("orbitals", &StringList::orbitals)
      .def("words", [](const StringList& strings) { return to_array(strings.words()); });

  nb::class_<Basis>(module, "Basis")
      .def(nb::init<StringList, StringList>())
      .def_static("from_determinants",
                  [](int orbitals, const Words& alpha, const Words& beta) {
                    const nb::gil_scoped_release unlocked;
                    return Basis::from_determinants(orbitals, to_span(alpha), to_span(beta));
                  })
      .def_prop_ro("alpha", &Basis::alpha)
      .def_prop_ro("beta", &Basis::beta)
      .def_prop_ro("is_product", &Basis::is_product)
      .def("string_positions", string_positions);

  nb::class_<Wavefunction>(module, "Wavefunction")
      .def_prop_ro("basis", &Wavefunction::basis)
      .def("read", [](const Wavefunction& state, const nb::ndarray<double, nb::c_contig, nb::device::cpu>& target) {
        if (static_cast<Index>(target.size()) != state.basis().size()) throw InputError("the array has the wrong size");
        const nb::gil_scoped_release unlocked;
        state.read(0, {target.data(), target.size()});
      });
  module.def("make_wavefunction",
             [](const Basis& basis, const nb::ndarray<const double, nb::c_contig, nb::device::cpu>& amplitudes) {
               return make_wavefunction(basis, {amplitudes.data(), amplitudes.data() + amplitudes.size()});
             });
}

}  // namespace
}  // namespace sbd::python

NB_MODULE(_core, module) {
  using namespace sbd::python;
  nb::register_exception_translator(translate_error);
  module.attr("version") = std::string(sbd::build::version);
  nb::dict flags;
  for (const sbd::build::Flag& flag : sbd::build::flags) flags[std::string(flag.name).c_str()] = flag.value;
  module.attr("build_flags") = flags;

  bind_basis(module);
  bind_integrals(module);
  bind_options(module);
  bind_solve(module);
  bind_growth(module);
  bind_readers(module);
}
