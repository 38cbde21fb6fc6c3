// The stretch of a basis that each rank works on. It is the one that the rank holds, if the list is sharded.
#pragma once

#include "device/buffer.h"
#include "parallel/routes.h"
#include "sbd/basis/basis.h"
#include "sbd/core/error.h"

namespace sbd {

inline Stretch own_part(const Basis& basis, const Communicator& ranks) {
  if (basis.is_sharded() && (basis.ranks()->size() != ranks.size() || basis.ranks()->rank() != ranks.rank())) {
    throw InputError("the list is sharded over other ranks than these; give its whole(), or shard it anew");
  }
  return even_part(basis.size(), ranks);
}

/// Some determinants of a list that this rank holds, where the device can read them. For a product it is empty.
inline Buffer<Determinant> mirror_held(Device& device, const Basis& basis, const Stretch& part) {
  if (basis.is_product()) return {};
  return mirror(device, part.counted_from(basis.first_held()).of(basis.list()));
}

/// The same for those of any rank. Collective.
inline Buffer<Determinant> mirror_slab(Device& device, const Basis& basis, Index first, Index count) {
  return basis.is_sharded() ? upload(device, basis.read(first, count))
                            : mirror_held(device, basis, {first, first + count});
}

/// Consecutive determinants of either kind of basis, as kernels see them.
struct SlabView {
  const Determinant* listed;  ///< Null for a product.
  Index first;
  Index beta_strings;

  SBD_HOST_DEVICE Determinant operator[](Index k) const {
    if (listed != nullptr) return listed[k];
    return {static_cast<int>((first + k) / beta_strings), static_cast<int>((first + k) % beta_strings)};
  }
};

}  // namespace sbd
