// What a determinant outside the basis adds to the sums of PT2.
#pragma once

#include <cmath>
#include <optional>

#include "device/atomics.h"
#include "sbd/chemistry/pt2.h"
#include "solver/workplace.h"

namespace sbd {

/// Sums are those of the correction and of the variance, in this order.
struct SecondOrder {
  struct Sighting {
    double gap;
    double term;
    Word strings[2][max_words];
  };
  static constexpr Index most_sightings = 512;

  double energy;  ///< Of the state, without the constant term.
  double unit;
  double* largest_term;  ///< Of any intruder so far. Only those that beat it are noted.
  Index* sighted;
  Sighting* sightings;

  [[nodiscard]] SBD_HOST_DEVICE double least_gap() const { return 0.02 * unit; }

  /// For the determinant with the element `r` of H c.
  SBD_HOST_DEVICE Sums operator()(double r, double diagonal, const StringView& alpha, const StringView& beta) const {
    const double gap = diagonal - energy;
    if (gap < least_gap()) {
      if (fabs(r) < 1e-12 * unit) return {};  // Rounding, which a gap of 0 would blow up.
      note(gap, -r * r / gap, alpha, beta);
    }
    return {-r * r / gap, r * r};
  }

  SBD_HOST_DEVICE void note(double gap, double term, const StringView& alpha, const StringView& beta) const {
    if (fabs(term) <= *largest_term) return;
    atomic_max(largest_term, fabs(term));
    const Index number = atomic_claim(sighted, 1);
    if (number >= most_sightings) return;
    sightings[number] = {gap, term, {}};
    for (int i = 0; i < alpha.size(); ++i) {
      sightings[number].strings[0][i] = alpha[i];
      sightings[number].strings[1][i] = beta[i];
    }
  }
};

/// Owns the memory of a SecondOrder.
class IntruderLog {
 public:
  IntruderLog(const Workplace& place, double energy);

  [[nodiscard]] const SecondOrder& terms() const { return terms_; }

  /// Over all ranks. Collective.
  [[nodiscard]] std::optional<Intruder> worst() const;

 private:
  const Workplace& place_;
  Buffer<double> largest_term_;
  Buffer<Index> sighted_;
  Buffer<SecondOrder::Sighting> sightings_;
  SecondOrder terms_{};
};

/// How one state's sums are to be taken.
struct Pt2Request {
  SecondOrder terms;
  double error;  ///< The standard error of the correction to reach, or 0.
  std::uint64_t seed;
  bool must_sample = false;  ///< Even where the exact sum would be quicker.
};

}  // namespace sbd
