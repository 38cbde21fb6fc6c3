#include "sbd/io/orbital_files.h"

#include <fmt/format.h>

#include "sbd/io/output_file.h"

namespace sbd::io {

void write_fcidump(const std::filesystem::path& path, const Integrals& integrals, Electrons electrons) {
  const int orbitals = integrals.orbitals();
  const bool in_blocks = !integrals.restricted();
  std::vector<std::string> pairs;
  for (int p = 1; p <= orbitals; ++p) {
    for (int q = 1; q <= p; ++q) pairs.push_back(fmt::format("{} {}", p, q));
  }

  OutputFile file(path);
  const auto write = [&](double value, std::string_view left = "0 0", std::string_view right = "0 0") {
    file.write_text(fmt::format("{:.16e} {} {}\n", value, left, right));
  };
  file.write_text(fmt::format(" &FCI NORB={},NELEC={},MS2={},\n  ORBSYM={},\n  ISYM=1,{}\n &END\n", orbitals,
                              electrons.alpha + electrons.beta, electrons.alpha - electrons.beta,
                              fmt::join(std::vector<int>(orbitals, 1), ","), in_blocks ? "IUHF=1," : ""));
  for (int block = 0; block < (in_blocks ? 3 : 1); ++block) {
    const auto spins = static_cast<SpinPair>(block);
    for (std::size_t pq = 0; pq < pairs.size(); ++pq) {
      for (std::size_t rs = 0; rs < (spins == SpinPair::alpha_beta ? pairs.size() : pq + 1); ++rs) {
        if (const double value = integrals.two_electron(spins)[pq * pairs.size() + rs]; value != 0)
          write(value, pairs[pq], pairs[rs]);
      }
    }
    if (in_blocks) write(0);
  }
  for (int side = 0; side < (in_blocks ? 2 : 1); ++side) {
    for (std::size_t pq = 0; pq < pairs.size(); ++pq)
      write(integrals.one_electron(static_cast<Spin>(side))[pq], pairs[pq]);
    if (in_blocks) write(0);
  }
  write(integrals.constant());
  file.commit();
}

void write_rotation(const std::filesystem::path& path, const RotatedOrbitals& orbitals) {
  const std::size_t size = orbitals.integrals->orbitals();
  OutputFile file(path);
  for (int side = 0; side < (orbitals.integrals->restricted() ? 1 : 2); ++side) {
    for (std::size_t p = 0; p < size; ++p) {
      file.write_text(
          fmt::format("{: .16e}\n", fmt::join(std::span(orbitals.rotation[side]).subspan(p * size, size), " ")));
    }
  }
  file.commit();
}

}  // namespace sbd::io
