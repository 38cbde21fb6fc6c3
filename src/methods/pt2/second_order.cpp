#include "methods/pt2/second_order.h"

#include <fmt/core.h>

#include <algorithm>

namespace sbd {

std::string Intruder::description() const {
  return fmt::format(
      "the determinant with alpha {} and beta {} is outside the basis, but its diagonal element lies {:.2g} {} the "
      "state's energy; it adds {:.2g} to PT2, which may not be trusted",
      alpha, beta, std::abs(gap), gap < 0 ? "below" : "above", term);
}

IntruderLog::IntruderLog(const Workplace& place, double energy) : place_(place) {
  place.ranks().run_together([&] {
    largest_term_ = zeros<double>(place.device(), 1);
    sighted_ = zeros<Index>(place.device(), 1);
    sightings_ = {place.device(), SecondOrder::most_sightings};
  });
  terms_ = {energy - place.integrals.host().constant(), place.unit, largest_term_.data(), sighted_.data(),
            sightings_.data()};
}

std::optional<Intruder> IntruderLog::worst() const {
  const Index count = std::min(download(place_.device(), sighted_).front(), SecondOrder::most_sightings);
  SecondOrder::Sighting worst{};
  for (const SecondOrder::Sighting& sighting : download(place_.device(), sightings_.data(), count)) {
    if (std::abs(sighting.term) > std::abs(worst.term)) worst = sighting;
  }
  const Communicator& ranks = place_.ranks();
  const double largest = ranks.reduced(std::abs(worst.term), Reduction::max);
  if (largest == 0) return std::nullopt;
  const double owner = ranks.reduced(std::abs(worst.term) == largest ? ranks.rank() : ranks.size(), Reduction::min);
  ranks.broadcast(std::as_writable_bytes(std::span(&worst, 1)), static_cast<int>(owner));
  const int orbitals = place_.orbitals();
  return Intruder{to_text(worst.strings[0], orbitals), to_text(worst.strings[1], orbitals), worst.gap, worst.term};
}

}  // namespace sbd
