#include "hooks.h"
#include "sbd/grow.h"
#include "sbd/methods/spin_completion.h"

namespace sbd::python {
namespace {

Grown grow_with_hooks(const Integrals& integrals, const Basis& basis, Growth growth, const Options& options,
                      std::optional<int> handle, nb::handle on_iteration, nb::handle on_round) {
  const std::shared_ptr<const Communicator> communicator = to_communicator(handle);
  growth.stays_sharded = true;
  return with_hooks(options, on_iteration, *communicator, [&](const Options& all, PythonHooks& hooks) {
    growth.on_round = [&](int number, const Result& result) {
      hooks.run_python([&] {
        if (!on_round.is_none()) on_round(number, result.states.front().amplitudes->basis().size(), result.energy());
      });
    };
    return grow(integrals, basis, growth, all, communicator);
  });
}

}  // namespace

void bind_growth(nb::module_& module) {
  nb::class_<Growth>(module, "Growth")
      .def(
          "__init__",
          [](Growth* self, std::optional<double> cutoff, double truncation) {
            new (self) Growth{.rule = {cutoff, truncation}};
          },
          nb::arg().none(), nb::arg())
      .def_rw("max_determinants", &Growth::max_determinants)
      .def_rw("product", &Growth::product)
      .def_rw("max_strings", &Growth::max_strings)
      .def_rw("spin_complete", &Growth::spin_complete)
      .def_rw("natural_orbitals", &Growth::natural_orbitals);

  nb::class_<Round>(module, "Round")
      .def_ro("determinants", &Round::determinants)
      .def_ro("energies", &Round::energies)
      .def_ro("pt2", &Round::pt2)
      .def_ro("seconds", &Round::seconds);
  nb::class_<Extrapolation>(module, "Extrapolation")
      .def_ro("energy", &Extrapolation::energy)
      .def_ro("uncertainty", &Extrapolation::uncertainty);
  nb::class_<RotatedOrbitals>(module, "RotatedOrbitals")
      .def_ro("rotation", &RotatedOrbitals::rotation)
      .def_ro("integrals", &RotatedOrbitals::integrals);
  nb::class_<Grown, Result>(module, "Grown")
      .def_ro("rounds", &Grown::rounds)
      .def_ro("extrapolations", &Grown::extrapolations)
      .def_ro("orbitals", &Grown::orbitals);

  module.def("grow", grow_with_hooks, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg().none());
  module.def(
      "spin_completed", [](const Basis& basis) { return spin_completed(basis); }, WithoutGil());
}

}  // namespace sbd::python
