#include "sbd/io/rdm_files.h"

#include <fmt/core.h>

#include "sbd/io/output_file.h"

namespace sbd::io {

void write_one_particle_rdm(const std::filesystem::path& path, const DensityMatrices& matrices, int orbitals) {
  const Index n = orbitals;
  OutputFile file(path);
  for (Index pq = 0; pq < n * n; ++pq) {
    file.write_text(fmt::format("{} {} {:.16g}\n", pq / n, pq % n, matrices.one[0][pq] + matrices.one[1][pq]));
  }
  file.commit();
}

void write_two_particle_rdm(const std::filesystem::path& path, const DensityMatrices& matrices, int orbitals) {
  const Index n = orbitals;
  const auto& [alpha_alpha, beta_beta, alpha_beta] = matrices.two;
  OutputFile file(path);
  for (Index pq = 0; pq < n * n; ++pq) {
    for (Index rs = 0; rs < n * n; ++rs) {
      const Index pr = pq / n * n + rs / n;
      const Index qs = pq % n * n + rs % n;
      const Index prqs = pr * n * n + qs;
      const double value = alpha_alpha[prqs] + beta_beta[prqs] + alpha_beta[prqs] + alpha_beta[qs * n * n + pr];
      file.write_text(fmt::format("{} {} {} {} {:.16g}\n", pq / n, pq % n, rs / n, rs % n, value));
    }
  }
  file.commit();
}

}  // namespace sbd::io
