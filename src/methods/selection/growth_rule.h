#pragma once

#include <memory>

#include "methods/selection/selector.h"

namespace sbd {

using Starts = std::vector<std::shared_ptr<const Wavefunction>>;

/// What growth asks of a kind of basis. Sizes count the determinants of a list, and the strings per spin of a product.
/// All methods are collective.
class GrowthRule {
 public:
  virtual ~GrowthRule() = default;

  [[nodiscard]] virtual Index size(const Basis& basis) const = 0;

  /// The user's limit, and how far a trial may exceed it.
  [[nodiscard]] virtual Index most() const = 0;
  [[nodiscard]] virtual Index most_in_trial() const = 0;

  /// The basis of this kind that holds a given one and, as far as a trial allows, some states.
  [[nodiscard]] virtual Basis joined(const Basis& basis, const Starts& states) = 0;

  struct Enlarged {
    Basis basis;
    bool fills_memory = false;
  };

  /// The result's basis, with what its states lack most.
  [[nodiscard]] virtual Enlarged enlarged(const Result& result, double cutoff) = 0;

  /// The part of the result's basis that its states would miss most.
  [[nodiscard]] virtual Basis most_needed(const Result& result, Index size) = 0;
};

/// The arguments must outlive it.
std::unique_ptr<GrowthRule> make_list_rule(Selector& selector, const Growth& growth);
std::unique_ptr<GrowthRule> make_product_rule(Selector& selector, const Growth& growth);

}  // namespace sbd
