// The readers of sbd::io.
#include "bindings.h"
#include "sbd/io/determinants.h"
#include "sbd/io/fcidump.h"
#include "sbd/io/samples.h"
#include "sbd/io/sbd_checkpoint.h"
#include "sbd/io/state_file.h"
#include "sbd/io/strings.h"

namespace sbd::python {

void bind_readers(nb::module_& module) {
  using std::filesystem::path;

  nb::class_<io::Remarks>(module, "Remarks")
      .def(nb::init<>())
      .def_ro("warnings", &io::Remarks::warnings)
      .def_ro("notes", &io::Remarks::notes);

  nb::class_<io::Fcidump>(module, "Fcidump")
      .def(nb::init<const path&, io::Remarks&>(), WithoutGil())
      .def_prop_ro("electrons", [](const io::Fcidump& file) { return file.header().electrons; })
      .def_prop_ro("twice_spin", [](const io::Fcidump& file) { return file.header().twice_spin; })
      .def("integrals", &io::Fcidump::integrals, WithoutGil());

  nb::enum_<io::SampleBasis>(module, "SampleBasis")
      .value("merged", io::SampleBasis::merged)
      .value("separate", io::SampleBasis::separate)
      .value("determinants", io::SampleBasis::determinants);

  module.attr("default_bit_length") = io::default_bit_length;
  module.def("read_strings", io::read_strings, WithoutGil());
  module.def(
      "read_determinants",
      [](const std::vector<path>& paths, int orbitals, int bit_length, io::Remarks& remarks) {
        return io::read_determinants(paths, orbitals, bit_length, remarks);
      },
      WithoutGil());
  module.def(
      "read_samples",
      [](const path& file, int orbitals, std::pair<int, int> electrons, io::SampleBasis basis, Index max_strings,
         io::Remarks& remarks) {
        return io::read_samples(file, orbitals, {electrons.first, electrons.second}, {basis, max_strings}, remarks);
      },
      WithoutGil());
  module.def(
      "read_state_file", [](const path& file) { return io::read_state_file(file); }, WithoutGil());
  module.def("read_sbd_checkpoint", io::read_sbd_checkpoint, WithoutGil());
}

}  // namespace sbd::python
