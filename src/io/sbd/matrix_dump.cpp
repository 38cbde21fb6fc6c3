#include "sbd/io/matrix_dump.h"

#include <fmt/core.h>

#include <optional>

#include "io/sbd/interleaved_signs.h"
#include "sbd/io/output_file.h"
#include "sbd/io/packing.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::io {

void write_matrix_dump(const std::filesystem::path& path, const std::shared_ptr<const Wavefunction>& state,
                       const Communicator& communicator) {
  const Basis& basis = state->basis();
  const bool binary = is_binary_name(path);
  std::optional<OutputFile> file;
  run_on_first_rank(communicator, [&] { file.emplace(path); });
  flip_interleaved_signs(state)->for_each_slab([&](Index first, std::span<const double> slab) {
    const std::vector<Determinant> determinants = basis.read(first, binary ? 0 : std::ssize(slab));
    run_on_first_rank(communicator, [&] {
      if (binary) return file->write(slab);
      for (Index i = 0; const auto [a, b] : determinants) {
        file->write_text(fmt::format("{} # {}: {} {}: {}\n", slab[i++], a, to_text(basis.alpha()[a], basis.orbitals()),
                                     b, to_text(basis.beta()[b], basis.orbitals())));
      }
    });
  });
  run_on_first_rank(communicator, [&] { file->commit(); });
}

}  // namespace sbd::io
