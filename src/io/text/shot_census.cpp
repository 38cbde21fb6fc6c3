#include "io/text/shot_census.h"

#include <algorithm>

namespace sbd::io {

void ShotCensus::add(const Bits& shot, Electrons in_halves, double count) {
  if (count < 0) ++negative_;
  if (count <= 0) return;
  constexpr Word even_bits = 0x5555555555555555;
  std::pair interleaved(0, 0);
  for (const Word word : shot) {
    interleaved.first += count_bits(word & even_bits);
    interleaved.second += count_bits(word & ~even_bits);
  }
  as_interleaved_[interleaved] += count;
  as_halves_[{in_halves.alpha, in_halves.beta}] += count;
  total_ += count;
}

void ShotCensus::report(FilePlace file, Remarks& remarks) const {
  if (total_ == 0) file.fail("the list of shots is empty{}", negative_ > 0 ? ", but for negative probabilities" : "");
  // Noise changes the counts of both layouts, so it cannot leave those of one alike in every shot.
  if (as_interleaved_.size() == 1 && as_halves_.size() > 1) {
    const auto [alpha, beta] = as_interleaved_.begin()->first;
    file.fail(
        "these are interleaved determinants, each with {} alpha and {} beta electrons, and not shots with the beta "
        "half left of the alpha half; give them to --detfiles",
        alpha, beta);
  }
  const double kept = shots_with(as_halves_, wanted_.alpha, wanted_.beta);
  if (kept == 0) {
    file.fail(
        "none of the {:.12g} shots has {} alpha electrons in its right half and {} beta electrons in its left; {}",
        total_, wanted_.alpha, wanted_.beta, likely_cause());
  }
  remarks.notes.push_back(
      file.message("kept {:.12g} of {:.12g} shots; dropped {:.12g} without {} alpha and {} beta electrons", kept,
                   total_, total_ - kept, wanted_.alpha, wanted_.beta));
  if (negative_ > 0) {
    remarks.notes.push_back(file.message("left out {} bitstrings with a negative quasi-probability", negative_));
  }
  if (kept < total_ / 2) {
    remarks.warnings.push_back(
        file.message("dropped most shots, since only {:.2g}% have {} alpha and {} beta electrons; {}",
                     100 * kept / total_, wanted_.alpha, wanted_.beta, likely_cause()));
  }
}

double ShotCensus::shots_with(const Histogram& histogram, int alpha, int beta) {
  const auto found = histogram.find({alpha, beta});
  return found == histogram.end() ? 0 : found->second;
}

std::string ShotCensus::likely_cause() const {
  constexpr double clearly = 1.5;
  const auto [electrons, in_halves] = *std::ranges::max_element(as_halves_, {}, &Histogram::value_type::second);
  const double interleaved = shots_with(as_interleaved_, wanted_.alpha, wanted_.beta);
  const double swapped = shots_with(as_halves_, wanted_.beta, wanted_.alpha);
  const double well_above_kept = clearly * shots_with(as_halves_, wanted_.alpha, wanted_.beta);
  // Random flips put under a quarter of the shots on any one wrong pair of counts.
  const double beyond_noise = std::max(total_ / 4, well_above_kept);
  const auto percent = [&](double shots) { return fmt::format("{:.0f}%", 100 * shots / total_); };

  if (interleaved > std::max({in_halves, clearly * swapped, beyond_noise})) {
    return fmt::format(
        "the spins are likely interleaved, since {} have these counts when read so; put the beta half left of the "
        "alpha half",
        percent(interleaved));
  }
  if (in_halves > std::max(swapped, beyond_noise)) {
    return fmt::format(
        "the electron counts are likely wrong, since {0} have {1} and {2}; if the shots are right, give --nelec "
        "{1},{2}",
        percent(in_halves), electrons.first, electrons.second);
  }
  // Noise has no preference for either half, so a smaller share tells here.
  if (swapped > std::max(total_ / 10, well_above_kept)) {
    return fmt::format(
        "the halves are likely swapped or the bits reversed, since {} have {} and {}; alpha orbital 0 belongs on the "
        "right",
        percent(swapped), wanted_.beta, wanted_.alpha);
  }
  return "the likely cause is noise, since no other counts stand out; configuration recovery can repair such shots";
}

}  // namespace sbd::io
