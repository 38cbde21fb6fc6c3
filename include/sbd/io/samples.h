// Measured bitstrings in Qiskit's layout: the beta half on the left, the alpha half on the right.
#pragma once

#include <filesystem>

#include "sbd/basis/basis.h"
#include "sbd/io/electrons.h"
#include "sbd/io/remarks.h"

namespace sbd::io {

/// How shots become a basis.
enum class SampleBasis : std::uint8_t {
  merged,       ///< A product. With equal electron counts, both spins take the strings of both halves.
  separate,     ///< The product of the alpha halves with the beta halves.
  determinants  ///< The shots themselves, as a list of determinants.
};

struct SampleOptions {
  SampleBasis basis = SampleBasis::merged;
  Index max_strings = 0;  ///< Keep the most frequent strings per spin, or determinants of a list; 0 keeps all.
};

/// Reads counts as JSON, or one bitstring per line with an optional count. Shots with other electron counts are
/// dropped: a note says how many, and a warning why, if most are. Throws InputError with the file, line and cause.
Basis read_samples(const std::filesystem::path& path, int orbitals, Electrons electrons, const SampleOptions& options,
                   Remarks& remarks);

}  // namespace sbd::io
