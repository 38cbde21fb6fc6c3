#include "sbd/io/prefect_files.h"

#include <fmt/format.h>

#include "sbd/io/output_file.h"

namespace sbd::io {

void write_prefect_files(const std::filesystem::path& folder, const State& state,
                         std::span<const Word> alpha_carryover) {
  const auto& [energy_name, alpha_name, beta_name, carryover_name] = prefect_file_names;
  write_text_file(folder / energy_name, fmt::format("{}\n", state.energy));
  write_text_file(folder / alpha_name, fmt::format("{}\n", fmt::join(state.occupancies[0], "\n")));
  write_text_file(folder / beta_name, fmt::format("{}\n", fmt::join(state.occupancies[1], "\n")));

  const int orbitals = static_cast<int>(state.occupancies[0].size());
  OutputFile file(folder / carryover_name);
  for (; !alpha_carryover.empty(); alpha_carryover = alpha_carryover.subspan(words_for(orbitals))) {
    std::vector<std::byte> bytes(ceil_div(orbitals, 8));
    for (int k = 0; k < orbitals; ++k) {
      if (is_occupied(alpha_carryover.data(), orbitals - 1 - k)) bytes[k / 8] |= std::byte{0x80} >> k % 8;
    }
    file.write(bytes);
  }
  file.commit();
}

}  // namespace sbd::io
