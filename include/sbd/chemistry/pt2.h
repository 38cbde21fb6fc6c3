#pragma once

#include <optional>
#include <string>

namespace sbd {

/// A determinant D outside the basis whose denominator is near zero or of the wrong sign. Perturbation theory does not
/// hold for it, so it belongs in the basis.
struct Intruder {
  std::string alpha;  ///< Its strings, with orbital 0 on the right.
  std::string beta;
  double gap;   ///< H_DD - E.
  double term;  ///< What it adds to the correction.

  /// A sentence for a warning.
  [[nodiscard]] std::string description() const;
};

/// Sums over the determinants D outside the basis, with r = H c. Errors are standard errors, and 0 for exact sums.
struct Pt2 {
  double correction = 0;  ///< Epstein and Nesbet's: sum r_D^2 / (E - H_DD).
  double error = 0;
  double variance = 0;  ///< sum r_D^2. With the square of the state's residual, it is <H^2> - <H>^2.
  double variance_error = 0;
  std::optional<Intruder> intruder{};  ///< Of those that were met, the one with the largest term.
};

}  // namespace sbd
