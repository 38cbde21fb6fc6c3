#include "io/fcidump/index_scheme.h"

#include <algorithm>
#include <bitset>
#include <cmath>

namespace sbd::io::fcidump {
namespace {

using Kind = IndexScheme::Kind;

/// What one pass over the listing shows.
struct Survey {
  std::optional<Entry> last;
  std::optional<Entry> constant;     ///< The last line of zero indices.
  std::optional<Entry> overwritten;  ///< An earlier one with another value, not 0.
  std::optional<Entry> above_norb;   ///< The first entry with an index above NORB.
  Index constants = 0;
  Index two_electron_blocks = 0;  ///< Runs that a line of zeros closes before any one-electron integral.
  bool has_one_electron = false;
  int highest_repulsion = 0;  ///< The highest p with (pp|pp).
  int highest_diagonal = 0;   ///< The highest p with h_pp.

  void add(const Entry& entry, int norb) {
    const auto [i, j, k, l] = entry.index;
    if (entry.is_constant()) {
      if (constant && constant->value != 0 && constant->value != entry.value) overwritten = constant;
      if (last && last->is_two_electron() && !has_one_electron) ++two_electron_blocks;
      constant = entry;
      ++constants;
    } else if (entry.is_one_electron()) {
      has_one_electron = true;
      if (i == j) highest_diagonal = std::max(highest_diagonal, i);
    } else if (i == j && j == k && k == l) {
      highest_repulsion = std::max(highest_repulsion, i);
    }
    if (!above_norb && std::max({i, j, k, l}) > norb) above_norb = entry;
    last = entry;
  }
};

/// Whether no integral flips a spin in `scheme`, and both spins use the same orbitals. The second condition tells
/// unrestricted integrals from restricted ones with a wrong index or a wrong NORB.
bool fits(const IndexScheme& scheme, const Listing& listing) {
  std::array<std::bitset<max_orbitals>, 2> used;
  std::array<bool, 2> has_one_electron{};
  bool conserves_spin = true;
  listing.for_each([&](const Entry& entry) {
    for (std::size_t k = 0; k < 4 && entry.index[k] != 0; k += 2) {
      const SpinOrbital p = scheme.resolve(entry.index[k]);
      const SpinOrbital q = scheme.resolve(entry.index[k + 1]);
      if (p.spin != q.spin && entry.value != 0) conserves_spin = false;
      if (entry.is_one_electron()) has_one_electron[static_cast<std::size_t>(p.spin)] = true;
      for (const SpinOrbital each : {p, q}) used[static_cast<std::size_t>(each.spin)].set(each.orbital);
    }
  });
  return conserves_spin && used[0] == used[1] && has_one_electron[0] == has_one_electron[1];
}

IndexScheme find_spin_orbital_layout(FilePlace file, int norb, const Survey& survey, const Listing& listing) {
  if (!survey.above_norb && norb % 2 != 0) {
    file.fail("with UHF=.TRUE., NORB counts spin orbitals, but it is odd: {}", norb);
  }
  const int orbitals = survey.above_norb ? norb : norb / 2;
  const IndexScheme interleaved{Kind::interleaved, orbitals};
  const IndexScheme beta_above{Kind::beta_above, orbitals};
  const bool interleaved_fits = orbitals <= max_orbitals && fits(interleaved, listing);
  const bool beta_above_fits = orbitals <= max_orbitals && fits(beta_above, listing);

  if (interleaved_fits && beta_above_fits && survey.above_norb && orbitals > 1) {
    file.fail(
        "the spin orbitals could be interleaved, or have beta above NORB; to mark them as interleaved, write "
        "UHF=.TRUE. and NORB={}",
        2 * orbitals);
  }
  if (interleaved_fits) return interleaved;
  if (beta_above_fits) return beta_above;
  const std::string_view doubt = survey.constant ? "" : "; is the file cut off?";
  if (!survey.above_norb) {
    file.fail("UHF=.TRUE., but the indices fit no layout of {} alpha and {} beta orbitals{}", orbitals, orbitals,
              doubt);
  }
  FilePlace{file.file, survey.above_norb->line}.fail(
      "the index {} is above NORB={}, and the file fits no layout of unrestricted integrals{}",
      std::ranges::max(survey.above_norb->index), norb, doubt);
}

void check_blocks(FilePlace file, const Survey& survey, const Listing& listing) {
  constexpr std::string_view order = "(aa|aa), (bb|bb), (aa|bb), h_a and h_b, each closed by a line of zeros";
  constexpr int two_electron_blocks = 3;
  Index block = 0;
  listing.for_each([&](const Entry& entry) {
    if (entry.is_constant()) {
      ++block;
    } else if (block >= IndexScheme::block_count || entry.is_two_electron() != (block < two_electron_blocks)) {
      FilePlace{file.file, entry.line}.fail("the integral is out of place; unrestricted blocks (IUHF=1) are {}", order);
    }
  });
  if (survey.constants < IndexScheme::block_count) {
    file.fail("the file is cut off after {} of its {} unrestricted blocks: {}", survey.constants,
              IndexScheme::block_count, order);
  }
}

/// Writers end with the constant. A file without that ending is whole only if nothing else suggests a cut.
void check_ending(const TextFile& file, const Survey& survey) {
  const FilePlace whole_file{file.name()};
  if (!survey.has_one_electron) {
    whole_file.fail("the file is cut off before its one-electron integrals; if all are 0, list one, as '0.0 1 1 0 0'");
  }
  if (survey.constant && survey.last->is_constant()) return;
  constexpr std::string_view remedy = "if it is whole, end it with its constant, such as '0.0 0 0 0 0'";
  if (survey.highest_diagonal != 0 && survey.highest_diagonal < survey.highest_repulsion) {
    whole_file.fail("the file is cut off within its one-electron integrals, before orbital {}; {}",
                    survey.highest_repulsion, remedy);
  }
  // A cut leaves five fields only before the first of them, or within a last index of several digits.
  const std::optional<std::string>& line = file.unclosed_line();
  const FilePlace last_line{file.name(), file.place().line - 1};
  if (line && (std::ranges::all_of(*line, is_blank) ||
               (survey.last->line == last_line.line && is_digit(line->back()) && survey.last->is_two_electron() &&
                10 * survey.last->index[3] <= survey.highest_repulsion))) {
    last_line.fail("the file is cut off in the middle of this line; {}", remedy);
  }
}

}  // namespace

IndexScheme find_scheme(const TextFile& file, const Namelist& namelist, const Listing& listing, Remarks& remarks) {
  const FilePlace whole_file{file.name()};
  Survey survey;
  listing.for_each([&](const Entry& entry) { survey.add(entry, namelist.norb); });

  const bool marked_as_blocks = namelist.iuhf && (!namelist.uhf || survey.constants > 1);
  const bool blocks = !survey.above_norb && (marked_as_blocks || survey.two_electron_blocks > 1);
  IndexScheme scheme{blocks ? Kind::blocks : Kind::restricted, namelist.norb};
  if (blocks) {
    check_blocks(whole_file, survey, listing);
  } else if (survey.above_norb || namelist.uhf) {
    scheme = find_spin_orbital_layout(whole_file, namelist.norb, survey, listing);
  }
  if (scheme.orbitals > max_orbitals) {
    whole_file.fail("NORB is {}; the limit is {} spatial orbitals", scheme.orbitals, max_orbitals);
  }
  // A line of zeros that closes a block, or that integrals follow, is a separator and not the constant.
  if (survey.constant && survey.constant->value == 0 &&
      (blocks ? survey.constants == IndexScheme::block_count : !survey.last->is_constant())) {
    survey.constant.reset();
  }
  check_ending(file, survey);

  if (!survey.constant) {
    remarks.warnings.push_back(
        whole_file.message("no line gives the constant energy, so it is 0; check that the file is not cut off"));
    return scheme;
  }
  scheme.constant = survey.constant->value;
  if (survey.overwritten) {
    remarks.warnings.push_back(FilePlace{file.name(), survey.constant->line}.message(
        "the constant {} replaces the {} of line {}", scheme.constant, survey.overwritten->value,
        survey.overwritten->line));
  }
  return scheme;
}

}  // namespace sbd::io::fcidump
