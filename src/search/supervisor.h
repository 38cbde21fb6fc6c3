#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "sbd/search/plan.h"
#include "sbd/search/progress.h"
#include "search/eigenpair.h"

namespace sbd {

/// Follows a solve across its sectors and repeated searches, and may stop it. This one lets it run in silence. Energies
/// lack any constant of the model, and all ranks must decide alike.
class Supervisor {
 public:
  virtual ~Supervisor() = default;

  /// A step in `sector`. `best` ascends, and `products` counts from the start of the solve.
  virtual void report(int /*sector*/, const std::vector<Eigenpair>& /*best*/, Index /*products*/,
                      std::optional<Iteration::Probe> /*probe*/) {}
  virtual void note(std::string_view /*text*/) {}

  /// Why the solve must not go on to a total of `products`, if it must not.
  virtual std::optional<Stop> objection(Index /*products*/) { return std::nullopt; }

  /// Whether it will ever want a checkpoint, and whether it does as of the last objection().
  [[nodiscard]] virtual bool takes_checkpoints() const { return false; }
  [[nodiscard]] virtual bool checkpoint_is_due() const { return false; }
  virtual void checkpoint(const std::vector<Eigenpair>& /*best*/) {}

  /// If set, it gives the states to save in place of those that the search has reached.
  std::function<std::vector<Eigenpair>(const std::vector<Eigenpair>&)> choose_saved;

  /// The products and the work of the searches that have ended.
  Index earlier_products = 0;
  Counters counters;
};

}  // namespace sbd
