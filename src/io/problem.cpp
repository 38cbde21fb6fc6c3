#include "sbd/io/problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "sbd/io/determinants.h"
#include "sbd/io/strings.h"

namespace sbd::io {
namespace {

std::string describe(Electrons electrons) {
  return fmt::format("{} alpha and {} beta electrons", electrons.alpha, electrons.beta);
}

std::string describe(const Header& header) {
  if (!header.electrons) return "no NELEC";
  if (!header.twice_spin) return fmt::format("NELEC={} and no MS2", *header.electrons);
  return fmt::format("NELEC={} and MS2={}", *header.electrons, *header.twice_spin);
}

std::string describe(const StringSource& source) {
  const auto* path = std::get_if<std::filesystem::path>(&source);
  return path != nullptr ? path->string() : "the alpha list";
}

bool fit(Electrons electrons, int orbitals) {
  return std::min(electrons.alpha, electrons.beta) >= 0 && std::max(electrons.alpha, electrons.beta) <= orbitals;
}

/// The header's counts, if they are possible. Programs that do not know the count write NELEC=0.
std::optional<Electrons> electrons_of(const Header& header) {
  const Index total = header.electrons.value_or(0);
  const Index excess = header.twice_spin.value_or(0);
  if (total == 0 || (total + excess) % 2 != 0) return std::nullopt;
  const Electrons electrons{static_cast<int>((total + excess) / 2), static_cast<int>((total - excess) / 2)};
  return fit(electrons, header.orbitals) ? std::optional(electrons) : std::nullopt;
}

Electrons electrons_of(const Basis& basis) { return {basis.alpha().electrons(), basis.beta().electrons()}; }

Electrons required_electrons(const Header& header, const BasisRequest& request) {
  if (request.electrons) return *request.electrons;
  if (const auto electrons = electrons_of(header)) return *electrons;
  throw InputError(fmt::format(
      "the FCIDUMP header has {}, which gives no usable electron counts for {} orbitals; give them with --nelec A,B",
      describe(header), header.orbitals));
}

void check_full_ci_size(int orbitals, Electrons electrons) {
  const double determinants = binomial(orbitals, electrons.alpha) * binomial(orbitals, electrons.beta);
  if (determinants > max_full_ci_determinants) {
    throw MemoryError(fmt::format(
        "full CI with {} in {} orbitals has {:.3g} determinants, or {:.3g} bytes per vector; the limit is {:.0e} "
        "determinants",
        describe(electrons), orbitals, determinants, determinants * sizeof(double), max_full_ci_determinants));
  }
}

Basis full_ci_basis(int orbitals, Electrons electrons) {
  check_full_ci_size(orbitals, electrons);
  const StringList alpha = StringList::all(orbitals, electrons.alpha);
  return electrons.alpha == electrons.beta ? Basis(alpha) : Basis(alpha, StringList::all(orbitals, electrons.beta));
}

Basis lowest_determinant(int orbitals, Electrons electrons) {
  const auto filled = [&](int count) {
    std::vector<Word> string(words_for(orbitals));
    for (int p = 0; p < count; ++p) flip_orbital(string.data(), p);
    return string;
  };
  return Basis::from_determinants(orbitals, filled(electrons.alpha), filled(electrons.beta));
}

StringList load(const StringSource& source, int orbitals, Remarks& remarks) {
  if (const auto* path = std::get_if<std::filesystem::path>(&source)) return read_strings(*path, orbitals, remarks);
  const auto& strings = std::get<StringList>(source);
  if (strings.orbitals() != orbitals) {
    throw InputError(
        fmt::format("the strings have {} orbitals, but the integrals have {}", strings.orbitals(), orbitals));
  }
  return strings;
}

/// One list for both spins could silently give another charge or spin state, so it must agree with what is stated.
Basis one_list_basis(const Header& header, const BasisRequest& request, const StringSource& source, Remarks& remarks) {
  Basis basis(load(source, header.orbitals, remarks));
  if (!request.electrons && !header.electrons && header.twice_spin.value_or(0) == 0) return basis;
  const Electrons stated = required_electrons(header, request);
  if (stated == electrons_of(basis)) return basis;
  const std::string origin =
      request.electrons ? "--nelec" : fmt::format("the FCIDUMP header, with {},", describe(header));
  throw InputError(fmt::format("{} alone gives {}, but {} asks for {}; {}", describe(source),
                               describe(electrons_of(basis)), origin, describe(stated),
                               stated.alpha != stated.beta
                                   ? "give the beta strings with --bdetfile, or other counts with --nelec A,B"
                                   : "if the list is right, give its counts with --nelec A,B"));
}

/// For a basis that gives both spins, and so decides the counts.
Basis compare_counts(Basis basis, const Header& header, const BasisRequest& request, Remarks& remarks) {
  const Electrons found = electrons_of(basis);
  if (request.electrons && *request.electrons != found) {
    throw InputError(
        fmt::format("the basis has {}, but --nelec asks for {}", describe(found), describe(*request.electrons)));
  }
  if (!request.electrons && header.electrons && electrons_of(header) != found) {
    remarks.warnings.push_back(fmt::format("the FCIDUMP header has {}, but the basis has {}; using the basis",
                                           describe(header), describe(found)));
  }
  return basis;
}

void check_sources(const BasisRequest& request) {
  const std::array sources{request.alpha.has_value(), !request.determinant_files.empty(), request.samples.has_value(),
                           request.full_ci, request.lowest_determinant};
  if (request.beta && !request.alpha) throw InputError("beta strings (--bdetfile) need alpha strings (--adetfile)");
  if (const auto given = std::ranges::count(sources, true); given != 1) {
    throw InputError(
        fmt::format("give one of --adetfile, --detfiles, --samples and --full_ci as the basis, not {}", given));
  }
}

}  // namespace

Basis select_basis(const Header& header, const BasisRequest& request, Remarks& remarks) {
  const int orbitals = header.orbitals;
  check_sources(request);
  if (request.electrons && !fit(*request.electrons, orbitals)) {
    throw InputError(fmt::format("--nelec asks for {}, but {} orbitals hold 0 to {} of each",
                                 describe(*request.electrons), orbitals, orbitals));
  }

  if (request.full_ci) return full_ci_basis(orbitals, required_electrons(header, request));
  if (request.lowest_determinant) return lowest_determinant(orbitals, required_electrons(header, request));
  if (request.samples) {
    return read_samples(*request.samples, orbitals, required_electrons(header, request), request.sample_options,
                        remarks);
  }
  if (!request.alpha) {
    return compare_counts(read_determinants(request.determinant_files, orbitals, request.bit_length, remarks), header,
                          request, remarks);
  }
  if (!request.beta) return one_list_basis(header, request, *request.alpha, remarks);
  StringList alpha = load(*request.alpha, orbitals, remarks);
  return compare_counts({std::move(alpha), load(*request.beta, orbitals, remarks)}, header, request, remarks);
}

Problem read_problem(const std::filesystem::path& fcidump, const BasisRequest& request, Remarks& remarks,
                     Index max_memory) {
  check_sources(request);
  const auto check_memory = [max_memory](const Header& header, Index bytes) {
    if (max_memory == 0 || bytes <= max_memory) return;
    throw MemoryError(fmt::format("the integrals of {} orbitals alone need {} bytes, but the limit is {} per rank",
                                  header.orbitals, bytes, max_memory));
  };
  const Fcidump file(fcidump, remarks, [&](const Header& header) {
    check_memory(header, Integrals::bytes(header.orbitals, Orbitals::restricted));
    const auto electrons = request.electrons ? request.electrons : electrons_of(header);
    if (request.full_ci && electrons && fit(*electrons, header.orbitals)) {
      check_full_ci_size(header.orbitals, *electrons);
    }
  });
  Basis basis = select_basis(file.header(), request, remarks);
  check_memory(file.header(), file.peak_bytes());
  return {file.integrals(), std::move(basis)};
}

}  // namespace sbd::io
