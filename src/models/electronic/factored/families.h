// The Hamiltonian of one spin as small dense blocks, none of which is stored.
//
// A family is the strings that have a parent with two electrons fewer in common. With a member p+ q+ |parent>, p < q,
//
//   H = sum over families of W[pq, rs] |pq><rs|,   W[pq, rs] = (pr|qs) - (ps|qr) + the one-electron part / (N - 1).
//
// Two strings that differ in two electrons are in one family, and those that differ in one are in N - 1. W[pq, pq] is
// left out, and so is the diagonal of H. Where holes are fewer than electrons, they take their place.
#pragma once

#include <optional>

#include "device/sparse.h"
#include "models/electronic/integrals/slater_condon.h"
#include "space/strings/string_axis.h"

namespace sbd {

/// The particles whose pairs make the families of some strings.
struct Particles {
  Particles(int orbitals, int electrons)
      : orbitals(orbitals),
        are_holes(electrons < 2 || (orbitals - electrons >= 2 && orbitals - electrons < electrons)),
        count(are_holes ? orbitals - electrons : electrons) {}

  /// Per string. Without any, there is no such form of H.
  [[nodiscard]] SBD_HOST_DEVICE int families() const { return pair_count(count - 1); }

  /// The side of W, with its padding.
  [[nodiscard]] int pairs() const { return static_cast<int>(round_up(pair_count(orbitals - 1), 16)); }

  int orbitals;
  bool are_holes;
  int count;
};

struct Member {
  int string;        ///< Counted from the first target, or the first source.
  int first_source;  ///< A target's family, among the members that are sources.
  std::uint16_t sources;
  std::uint16_t code;  ///< Twice its pair, plus 1 for a negative sign.

  [[nodiscard]] SBD_HOST_DEVICE int pair() const { return code / 2; }
  [[nodiscard]] SBD_HOST_DEVICE int sign() const { return 1 - 2 * (code % 2); }
};

/// The members that matter for a block of H, family by family.
struct FamilyTable {
  Buffer<Member> targets;
  Buffer<Member> own_sources;  ///< None if they are the targets.
  Range target_strings;
  Range source_strings;

  [[nodiscard]] const Member* sources() const { return own_sources.size() > 0 ? own_sources.data() : targets.data(); }
};

/// Those of the strings of one irrep. They are found by sorting, so no two strings are ever compared.
class Families {
 public:
  Families(Device& device, AxisView axis, Range strings, const Particles& particles);

  [[nodiscard]] FamilyTable table(Range targets, Range sources) const;

 private:
  Device& device_;
  AxisView axis_;
  Range strings_;
  Particles particles_;
  Buffer<int> order_;  // Of all members, each as its string times families() plus the number of its two particles.
  Buffer<int> family_of_;
  Buffer<int> starts_;
};

/// Overwrites W.
void fill_pair_matrix(Device& device, const SameSpinIntegrals& integrals, const Particles& particles, double* matrix);

/// out += H in, for `count` vectors.
template <class T>
struct FamilyProduct {
  const FamilyTable& table;
  const T* matrix;  ///< W.
  int pairs;
  StridedVectors<const T> in;
  StridedVectors<T> out;
  int count;  ///< Up to a multiple of 4, there are further ones that are zero.
};

/// It takes one vector at a time, so it is for few.
template <class T>
void add_families_on_cpu(const FamilyProduct<T>& product);

namespace gpu {

/// The scratch that it needs per string, for vectors whose own elements are adjacent.
inline constexpr int family_scratch_bytes = 2048;

template <class T>
void add_family_product(Device& device, const FamilyProduct<T>& product, const Buffer<std::byte>& scratch);

}  // namespace gpu
}  // namespace sbd
