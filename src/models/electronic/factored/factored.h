// The factored product. With C the amplitudes as an alpha by beta matrix, and E_pq restricted to the selected strings,
//
//   sigma = D * C + H_a C + C H_b^T + sum_{pq,rs} (pq|rs) d^a_pq C (d^b_rs)^T,   d_pq = E_pq - delta_pq n_p.
//
// D is the diagonal, which the other terms leave out. The occupations n are those of a reference string per spin. Their
// Coulomb field is part of H_a and H_b, so the last term sees only how a string differs from the reference: that is
// less work, and has no large terms that cancel, which single precision could not bear.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "models/electronic/factored/string_hamiltonian.h"
#include "models/electronic/integrals/device_integrals.h"
#include "space/products/links.h"
#include "space/products/terms.h"

namespace sbd {

/// Calls visit(p, d_pp) for the orbitals in which a string differs from the reference.
template <class Visitor>
SBD_HOST_DEVICE void for_each_difference(const StringView& string, const Word* reference, Visitor visit) {
  for_each_only_in(string, StringView{reference, string.count}, [&](int p) { visit(p, 1); });
  for_each_only_in(StringView{reference, string.count}, string, [&](int p) { visit(p, -1); });
}

/// What the factored terms are built from. All of it must outlive them.
struct Factors {
  Device& device;
  const DeviceIntegrals& integrals;
  const LocalPartition& partition;
  const LocalLinks& links;
  bool mixed;  ///< Whether products in single precision will be asked for.
};

/// H_a C + C H_b^T. Under spin flip, the first is the half.
std::unique_ptr<Terms> make_same_spin(const Factors& factors, std::array<Storage, 2> storage);

std::unique_ptr<Terms> make_opposite_spin(const Factors& factors);

}  // namespace sbd
