// The header of an FCIDUMP, a Fortran namelist.
#pragma once

#include <optional>
#include <vector>

#include "io/text/text_file.h"

namespace sbd::io::fcidump {

/// Between the values of the header, and of the lines of integrals.
constexpr bool is_separator(char c) { return is_blank(c) || c == ',' || c == ';'; }

/// The keys that matter. ORBSYM and ISYM are often wrong, so they are not among them.
struct Namelist {
  int norb = 0;
  std::optional<int> nelec;
  std::optional<int> ms2;
  bool uhf = false;        ///< UHF=.TRUE., with which NORB usually counts spin orbitals.
  bool iuhf = false;       ///< IUHF=1, Molpro's mark of blocks.
  std::vector<int> symlz;  ///< The angular momentum of each orbital, if given.
};

/// Reads up to the first line of integrals. Throws InputError, also if NORB is beyond the limit.
Namelist read_namelist(TextFile& file);

}  // namespace sbd::io::fcidump
