#pragma once

#include <span>
#include <string>

#include "fastsbd/carryover.h"
#include "fastsbd/command_line.h"

namespace sbd::program {

/// The lines of SBD that job scripts parse: those of its general-determinant program for --detfiles, and those of its
/// tensor-product program otherwise.
class SbdLines {
 public:
  SbdLines(const Command& command, Console& console)
      : command_(command), console_(console), general_(!command.basis.determinant_files.empty()) {}

  void print_options() const;
  void print_iteration(const Iteration& iteration);
  void print_result(const Result& result, const Integrals& integrals);
  void print_carryover(const Carryover& carryover, int orbitals) const;

 private:
  void print(const std::string& text) const;
  void print_summary(const std::string& text) const;
  void print_times(const Result& result) const;
  void print_carryover_weights(const Carryover& carryover) const;
  void print_energy_terms(const Integrals& integrals, const DensityMatrices& matrices) const;

  const Command& command_;
  Console& console_;
  bool general_;
  int printed_iterations_ = 0;
};

}  // namespace sbd::program
