#include "sbd/io/determinants.h"

#include <cstring>

#include "io/text/bit_rows.h"
#include "io/text/record_file.h"
#include "sbd/io/electrons.h"
#include "sbd/io/packing.h"

namespace sbd::io {
namespace {

/// Determinants with equal electron counts, as Basis::from_determinants takes them.
struct Determinants {
  int orbitals = 0;
  std::optional<Electrons> electrons;  ///< Of the first.
  std::vector<Word> alpha;
  std::vector<Word> beta;

  /// Appends an interleaved determinant. Returns what is wrong with it, if anything.
  [[nodiscard]] std::optional<std::string> add(const Bits& determinant) {
    const std::size_t words = words_for(orbitals);
    std::array<Word, max_words> alpha_string{};
    std::array<Word, max_words> beta_string{};
    deinterleave(determinant, {alpha_string.data(), words}, {beta_string.data(), words});
    const Electrons found{count_electrons({alpha_string.data(), words}), count_electrons({beta_string.data(), words})};
    if (!electrons) electrons = found;
    if (found != *electrons) {
      return fmt::format("has {} alpha and {} beta electrons, but the first determinant has {} and {}", found.alpha,
                         found.beta, electrons->alpha, electrons->beta);
    }
    for (std::size_t k = 0; k < words; ++k) {
      alpha.push_back(alpha_string[k]);
      beta.push_back(beta_string[k]);
    }
    return std::nullopt;
  }
};

void append_binary(const std::filesystem::path& path, int bit_length, Determinants& all) {
  const FilePlace place{path.native()};
  const WordPacking packing(2 * all.orbitals, bit_length);
  const std::string record = fmt::format("determinants of {} orbitals with bit_length {}", all.orbitals, bit_length);
  std::vector<Word> packed(packing.words());
  read_records(path, packed.size() * sizeof(Word), record, [&](std::string_view bytes, Index number) {
    std::memcpy(packed.data(), bytes.data(), bytes.size());
    Bits bits{};
    const auto fault = packing.unpack(packed, bits) ? all.add(bits) : "has bits outside its orbitals";
    if (fault) place.fail("determinant {} {}; does the file hold {}?", number, *fault, record);
  });
}

void append_text(const std::filesystem::path& path, BitWidth width, Determinants& all, Remarks& remarks) {
  TextFile file(open_text(path));
  const BitRows rows(file, width, remarks);
  const auto add_line = [&](Determinants& list, std::string_view line, FilePlace place) {
    const auto row = rows.parse(line, place);
    if (const auto fault = row ? list.add(row->bits) : std::nullopt) {
      place.fail("the determinant {}; spins must be interleaved here, and Qiskit's layout goes to --samples", *fault);
    }
  };

  const auto first_row = file.peek_line();
  if (!first_row) return;
  add_line(all, *first_row, file.place());  // Sets the electron counts for all blocks.
  file.skip_line();
  auto parts = file.parse_blocks([&](const Lines& lines) {
    Determinants part{all.orbitals, all.electrons, {}, {}};
    lines.for_each([&](std::string_view line, FilePlace place) { add_line(part, line, place); });
    return part;
  });
  for (; !parts.empty(); parts.pop_front()) {
    all.alpha.insert(all.alpha.end(), parts.front().alpha.begin(), parts.front().alpha.end());
    all.beta.insert(all.beta.end(), parts.front().beta.begin(), parts.front().beta.end());
  }
}

}  // namespace

Basis read_determinants(std::span<const std::filesystem::path> paths, int orbitals, int bit_length, Remarks& remarks) {
  const BitWidth width(orbitals, 2);
  if (paths.empty()) throw InputError("no determinant file was given");
  Determinants all{orbitals, {}, {}, {}};
  for (const auto& path : paths) {
    if (is_binary_name(path)) {
      append_binary(path, bit_length, all);
    } else {
      append_text(path, width, all, remarks);
    }
  }
  if (all.alpha.empty()) {
    FilePlace{paths.front().native()}.fail("the list of determinants is empty{}",
                                           paths.size() > 1 ? " in all files" : "");
  }
  return Basis::from_determinants(orbitals, all.alpha, all.beta);
}

}  // namespace sbd::io
