// Writes integrals in the forms of FCIDUMP that programs use.
#pragma once

#include <string>

#include "sbd/chemistry/integrals.h"

namespace sbd::test {

enum class SpinForm : std::uint8_t {
  restricted,
  molpro_blocks,
  unflagged_blocks,
  psi4_interleaved,  ///< UHF=.TRUE., and NORB counts spin orbitals.
  sbd_interleaved,   ///< No flag, and indices run to twice NORB.
  beta_above_norb
};

/// Which images of an integral are listed: the canonical one, one drawn at random, or all.
enum class Images : std::uint8_t { canonical, random, all };

/// The header says NELEC=2 and MS2=0.
std::string fcidump_text(const Integrals& integrals, SpinForm form, Images images = Images::canonical, int seed = 1);

}  // namespace sbd::test
