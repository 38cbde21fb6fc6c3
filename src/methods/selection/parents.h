#pragma once

#include <map>

#include "device/atomics.h"
#include "models/electronic/integrals/sorted_excitations.h"
#include "solver/workplace.h"

namespace sbd {

/// Heavy determinants lie close together in a list, so ranks take blocks of it in turn. The blocks depend on the list
/// alone.
struct BlockDeal {
  Index block;
  int rank;
  int ranks;

  /// Where this rank keeps the determinant at a position of the list, or -1.
  [[nodiscard]] SBD_HOST_DEVICE Index place_of(Index position) const {
    const Index number = position / block;
    return number % ranks == rank ? number / ranks * block + position % block : -1;
  }
};

/// A rank's parents with their weights, as kernels see them. They ascend. Those with a weight of 0 have no children.
struct ParentsView {
  ExcitationsView excitations;
  std::array<StringTable, 2> strings;
  const Determinant* determinants;
  const double* weights;
  Index size;
  BlockDeal deal;

  SBD_HOST_DEVICE StringPair operator[](Index i) const {
    return {strings[0][determinants[i].alpha], strings[1][determinants[i].beta]};
  }
};

/// A list, dealt out to the ranks' devices. All methods are collective.
class Parents {
 public:
  /// The arguments must outlive it. The weights are 0 at first.
  Parents(const Workplace& place, SortedExcitations& excitations, const Basis& list);

  [[nodiscard]] const ParentsView& view() const { return view_; }
  [[nodiscard]] const Basis& list() const { return list_; }

  /// The most that any rank has, and their memory.
  [[nodiscard]] static Index most_per_rank(const Basis& list, int ranks);
  [[nodiscard]] static double bytes(const Basis& list, int ranks);

  /// Takes the amplitudes of a state over the list where they are larger than the weights, and have |c|^2 > truncation.
  void weigh_by(const Wavefunction& state, double truncation = 0);

  /// The keys of this rank's parents that have a weight.
  [[nodiscard]] Buffer<Word> weighty_keys() const;

  struct Count {
    double all;
    double most;  ///< On one rank.
  };

  /// The excitations with size x |weight| > bar, some of which lead to occupied orbitals. With slack, those whose
  /// elements may be that large.
  [[nodiscard]] Count count_above(double bar, bool with_slack) const;

  /// Writes per parent the sum of (size x weight)^2 over its other excitations, and returns the sum over all ranks.
  double weigh_below(double bar, double* masses) const;

 private:
  double survey(double bar, bool with_slack, double* masses) const;

  const Workplace& place_;
  const Basis& list_;
  std::array<Buffer<Word>, 2> strings_;
  Buffer<Determinant> determinants_;
  Buffer<double> weights_;
  ParentsView view_{};
  mutable std::map<std::pair<double, bool>, Count> counts_;  // By the arguments of survey().
};

}  // namespace sbd
