// How the indices of an FCIDUMP map to spins and orbitals, and whether the file is whole.
#pragma once

#include "io/fcidump/listing.h"
#include "io/fcidump/namelist.h"
#include "sbd/io/remarks.h"

namespace sbd::io::fcidump {

struct SpinOrbital {
  Spin spin;
  int orbital;  ///< From 0.
};

struct IndexScheme {
  enum class Kind : std::uint8_t {
    restricted,
    blocks,       ///< Molpro's: (aa|aa), (bb|bb), (aa|bb), h_a and h_b, each closed by a line of zeros.
    interleaved,  ///< Odd indices are alpha, and even ones beta.
    beta_above    ///< Beta indices follow all the alpha ones.
  };
  static constexpr int block_count = 5;

  Kind kind = Kind::restricted;
  int orbitals = 0;
  double constant = 0;

  /// What `index` means. `block_spin` is the spin that it would have in Molpro's blocks.
  [[nodiscard]] SpinOrbital resolve(int index, Spin block_spin = Spin::alpha) const {
    if (kind == Kind::interleaved) return {index % 2 == 1 ? Spin::alpha : Spin::beta, (index - 1) / 2};
    if (kind == Kind::beta_above && index > orbitals) return {Spin::beta, index - orbitals - 1};
    return {kind == Kind::blocks ? block_spin : Spin::alpha, index - 1};
  }
};

/// Finds the scheme from the indices, since many files have no flag for it.
/// Throws InputError if none fits, if two do, or if the file is cut off.
IndexScheme find_scheme(const TextFile& file, const Namelist& namelist, const Listing& listing, Remarks& remarks);

}  // namespace sbd::io::fcidump
