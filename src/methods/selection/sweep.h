// The determinants that H leads to from a list, each once. Selection and PT2 differ only in what they tally for each.
#pragma once

#include <functional>
#include <map>

#include "device/atomics.h"
#include "models/electronic/integrals/sorted_excitations.h"
#include "solver/workplace.h"

namespace sbd {

/// A list with a weight per determinant, as kernels see it. Those with a weight of 0 have no children.
struct ParentsView {
  ExcitationsView excitations;
  std::array<StringTable, 2> strings;
  const Determinant* determinants;
  const double* weights;
  Index size;

  SBD_HOST_DEVICE StringPair operator[](Index i) const {
    return {strings[0][determinants[i].alpha], strings[1][determinants[i].beta]};
  }
};

/// A whole copy of a list on each rank's device. All methods are collective.
class Parents {
 public:
  /// The arguments must outlive it. The weights are 0 at first.
  Parents(const Workplace& place, SortedExcitations& excitations, const Basis& list);

  [[nodiscard]] const ParentsView& view() const { return view_; }
  [[nodiscard]] const Basis& list() const { return list_; }
  [[nodiscard]] static double bytes(const Basis& list) {
    return static_cast<double>(list.bytes() + 2 * list.size() * sizeof(double));
  }

  /// Takes the amplitudes of a state over the list where they are larger than the weights, and have |c|^2 > truncation.
  void weigh_by(const Wavefunction& state, double truncation = 0);

  /// The excitations with size x |weight| > bar, some of which lead to occupied orbitals. With slack, those whose
  /// elements may be that large. The same on every rank.
  [[nodiscard]] double count_above(double bar, bool with_slack) const;

  /// Writes per parent the sum of (size x weight)^2 over its other excitations, and returns the sum of these.
  double weigh_below(double bar, double* masses) const;

 private:
  Sums survey(double bar, bool with_slack, double* masses) const;

  const Workplace& place_;
  const Basis& list_;
  std::array<Buffer<Word>, 2> strings_;
  Buffer<Determinant> determinants_;
  Buffer<double> weights_;
  ParentsView view_{};
  mutable std::map<std::pair<double, bool>, double> counts_;  // By the arguments of survey().
};

enum class Tally : std::uint8_t {
  largest,  ///< Of |H_DJ w_J|, where that is above the cutoff.
  sum,      ///< Of H_DJ w_J, where size x |w_J| is above the cutoff.
  none,     ///< The same determinants, without a value.
};

struct SweepRule {
  Tally tally;
  double cutoff;
  bool spares_list = true;  ///< Otherwise those of its determinants that have no weight may be children.
};

/// A child is the words of its alpha string, and then those of its beta string.
struct Children {
  Buffer<Word> words;
  Buffer<double> values;

  [[nodiscard]] Index count() const { return values.size(); }
};

/// Calls visit() equally often on every rank, with children that no other call or rank gets. It takes at most `bytes`,
/// and makes more passes over the excitations if those are few. Collective.
void sweep_children(const Workplace& place, const Parents& parents, const SweepRule& rule, Index bytes,
                    const std::function<void(Children)>& visit);

}  // namespace sbd
