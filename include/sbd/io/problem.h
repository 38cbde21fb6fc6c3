// From the user's files and options to what solve() takes. The program and the Python package share these rules.
#pragma once

#include <filesystem>
#include <optional>
#include <variant>
#include <vector>

#include "sbd/basis/basis.h"
#include "sbd/io/electrons.h"
#include "sbd/io/fcidump.h"
#include "sbd/io/packing.h"
#include "sbd/io/samples.h"

namespace sbd::io {

/// Larger full-CI spaces are refused before their strings are listed. One vector of this length takes 8 TB.
inline constexpr double max_full_ci_determinants = 1e12;

/// A file of strings, or strings that the caller holds.
using StringSource = std::variant<std::filesystem::path, StringList>;

/// Where the basis comes from: exactly one of `alpha`, `determinant_files`, `samples`, `full_ci` and
/// `lowest_determinant`.
struct BasisRequest {
  std::optional<StringSource> alpha;  ///< --adetfile
  std::optional<StringSource> beta;   ///< --bdetfile; without it, the alpha list serves both spins.

  std::vector<std::filesystem::path> determinant_files;  ///< --detfiles
  int bit_length = default_bit_length;

  std::optional<std::filesystem::path> samples;  ///< --samples
  SampleOptions sample_options;

  bool full_ci = false;
  bool lowest_determinant = false;  ///< The one that fills the first orbitals, to tell growth the electrons.

  std::optional<Electrons> electrons;  ///< --nelec; replaces the header's NELEC and MS2.
};

/// Settles the electron counts and builds the basis. Throws InputError, or MemoryError for too large a full CI.
///
/// - Full CI, samples and the lowest determinant take the counts from the request, or else from the header, which must
/// then be usable.
/// - An alpha list alone must agree with those counts.
/// - Two lists, or determinants, decide for themselves. A header that disagrees gets a warning; a request, an error.
Basis select_basis(const Header& header, const BasisRequest& request, Remarks& remarks);

struct Problem {
  Integrals integrals;
  Basis basis;
};

/// Reads an FCIDUMP and selects the basis. All input is checked before the integrals are allocated. Throws MemoryError
/// if reading them takes more than `max_memory` bytes, unless that is 0.
Problem read_problem(const std::filesystem::path& fcidump, const BasisRequest& request, Remarks& remarks,
                     Index max_memory = 0);

}  // namespace sbd::io
