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

/// H_a C or C H_b^T, from a stored matrix or from families. Under spin flip, the first is the half.
std::unique_ptr<Terms> make_same_spin(const Factors& factors, Spin spin, Storage storage);
std::unique_ptr<Terms> make_family_terms(const Factors& factors, Spin spin);

/// h_pq plus the Coulomb field of the other spin's reference string.
std::vector<double> screened_one_electron(const Factors& factors, Spin spin);

/// Which block of H_a or H_b a step needs, if they count by panel and then by irrep; and the strings of the other spin.
inline int same_spin_block(Spin spin, const PanelStep& step, int irreps, int alpha_irrep) {
  return spin == Spin::alpha ? step.row_panel * irreps + alpha_irrep
                             : step.column_panel * irreps + (alpha_irrep ^ step.sector.irrep);
}
inline Range other_strings(Spin spin, const PanelStep& step, int alpha_irrep) {
  return spin == Spin::alpha ? step.target.blocks[alpha_irrep].columns : step.source.blocks[alpha_irrep].rows;
}

/// The vectors of sigma[all, columns] += H_a[all, rows] C[rows, columns], or of
/// sigma[rows, columns] += C[rows, all] H_b[columns, all]^T.
template <class T>
std::pair<StridedVectors<const T>, StridedVectors<T>> same_spin_operands(Spin spin, const Block& from, const Block& to,
                                                                         const T* source, T* target) {
  if (spin == Spin::alpha) {
    return {{source + from.at(from.rows.begin, to.columns.begin), from.columns.size(), 1},
            {target + to.offset, to.columns.size(), 1}};
  }
  return {{source + from.offset, 1, from.columns.size()},
          {target + to.at(from.rows.begin, to.columns.begin), 1, to.columns.size()}};
}

std::unique_ptr<Terms> make_opposite_spin(const Factors& factors);

}  // namespace sbd
