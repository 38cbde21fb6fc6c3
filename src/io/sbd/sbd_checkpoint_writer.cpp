#include <algorithm>
#include <array>

#include "io/sbd/interleaved_signs.h"
#include "sbd/io/interleaved_list.h"
#include "sbd/io/sbd_checkpoint.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::io {
namespace {

/// Part `index` of `items` in `parts`.
struct Part {
  Part(Index items, Index parts, Index index)
      : begin(part_begin(items, parts, index)), end(part_begin(items, parts, index + 1)) {}
  [[nodiscard]] Index size() const { return end - begin; }

  Index begin;
  Index end;
};

template <class Strings>
void write_packed(OutputFile& file, const Strings& strings, Part part, const WordPacking& packing) {
  std::vector<Word> packed(packing.words());
  for (Index i = part.begin; i < part.end; ++i) {
    packing.pack(strings[i], packed);
    file.write(packed);
  }
}

/// A file per block: its numbers of alpha strings, beta strings and words, the strings, and the amplitudes.
void write_product(SeriesWriter& series, const Wavefunction& state, Grid blocks, int bit_length,
                   const Communicator& communicator) {
  const StringList& alpha = state.basis().alpha();
  const StringList& beta = state.basis().beta();
  const WordPacking packing(alpha.orbitals(), bit_length);
  std::vector<OutputFile*> files;  // Those of the present alpha block.
  int next_block = 0;
  const auto begin_blocks_up_to = [&](Index row) {
    while (next_block < blocks.alpha && part_begin(alpha.size(), blocks.alpha, next_block) <= row) {
      for (OutputFile* file : files) file->close();
      files.clear();
      const Part rows(alpha.size(), blocks.alpha, next_block++);
      for (int j = 0; j < blocks.beta; ++j) {
        const Part columns(beta.size(), blocks.beta, j);
        OutputFile& file = *files.emplace_back(&series.add_file());
        file.write(std::array<Index, 3>{rows.size(), columns.size(), packing.words()});
        write_packed(file, alpha, rows, packing);
        write_packed(file, beta, columns, packing);
      }
    }
  };
  stream_to_first_rank(state, communicator, [&](Index first, std::span<const double> slab) {
    const Index last = first + std::ssize(slab);
    for (Index row = first / beta.size(); row * beta.size() < last; ++row) {
      begin_blocks_up_to(row);
      for (int j = 0; j < blocks.beta; ++j) {
        const Part columns(beta.size(), blocks.beta, j);
        const Index begin = std::clamp(row * beta.size() + columns.begin, first, last);
        const Index end = std::clamp(row * beta.size() + columns.end, first, last);
        files[j]->write(slab.subspan(begin - first, end - begin));
      }
    }
  });
  run_on_first_rank(communicator, [&] { begin_blocks_up_to(alpha.size()); });  // Blocks without a string.
}

/// A file per part: its numbers of determinants and words, the determinants, and the amplitudes. SBD's order is not
/// that of the basis, so rank 0 collects them all.
void write_list(SeriesWriter& series, const Wavefunction& state, int parts, int bit_length,
                const Communicator& communicator) {
  const WordPacking packing(2 * state.basis().orbitals(), bit_length);
  std::vector<double> amplitudes;
  stream_to_first_rank(state, communicator, [&](Index /*first*/, std::span<const double> slab) {
    amplitudes.insert(amplitudes.end(), slab.begin(), slab.end());
  });
  const InterleavedList list(state.basis(), std::nullopt, communicator);
  run_on_first_rank(communicator, [&] {
    for (int k = 0; k < parts; ++k) {
      const Part part(list.size(), parts, k);
      OutputFile& file = series.add_file();
      file.write(std::array<Index, 2>{part.size(), packing.words()});
      write_packed(file, list, part, packing);
      for (Index i = part.begin; i < part.end; ++i) file.write(std::array{amplitudes[list.source(i)]});
      file.close();
    }
  });
}

}  // namespace

void write_sbd_checkpoint(const std::string& prefix, const std::shared_ptr<const Wavefunction>& state, Grid blocks,
                          int bit_length, const Communicator& communicator) {
  blocks = {std::max(blocks.alpha, 1), std::max(blocks.beta, 1), 1};
  const bool product = state->basis().is_product();
  SeriesWriter series(sbd_checkpoint_files(prefix, product));
  if (product) {
    write_product(series, *flip_interleaved_signs(state), blocks, bit_length, communicator);
  } else {
    write_list(series, *flip_interleaved_signs(state), blocks.alpha, bit_length, communicator);
  }
  run_on_first_rank(communicator, [&] { series.commit(); });
}

}  // namespace sbd::io
