#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cmath>
#include <system_error>

#include "io/sbd/interleaved_signs.h"
#include "sbd/io/sbd_checkpoint.h"

namespace sbd::io {
namespace {

namespace fs = std::filesystem;

/// One file, mapped as words. The mapping outlives the name, which a later save may give to another file.
class CheckpointFile {
 public:
  /// Checks the header, whose `counts` counts are followed by the words per string.
  CheckpointFile(const fs::path& path, std::size_t counts, int bits, int bit_length)
      : bits_(bits), packing_(bits, bit_length) {
    const std::size_t bytes = fs::file_size(path);
    if (bytes % sizeof(Word) != 0 || bytes / sizeof(Word) <= counts) throw InputError("it is cut off");
    const int descriptor = open(path.c_str(), O_RDONLY);
    void* address = descriptor < 0 ? MAP_FAILED : mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (descriptor >= 0) close(descriptor);
    if (address == MAP_FAILED) throw InputError(std::generic_category().message(errno));
    mapping_.reset(address, [bytes](void* mapped) { munmap(mapped, bytes); });

    rest_ = {static_cast<const Word*>(address), bytes / sizeof(Word)};
    counts_ = take(counts, 1);
    if (const Word words = take(1, 1)[0]; words != static_cast<Word>(packing_.words())) {
      throw InputError(fmt::format("it has {} words per string, but {} bits with a bit_length of {} take {}", words,
                                   bits, bit_length, packing_.words()));
    }
  }

  [[nodiscard]] Word count(std::size_t k) const { return counts_[k]; }

  /// The next `count` strings, in words_for(bits) words each.
  std::vector<Word> take_strings(Word count) {
    const std::span<const Word> packed = take(count, packing_.words());
    const std::size_t width = words_for(bits_);
    std::vector<Word> strings(count * width);
    for (std::size_t i = 0; i < count; ++i) {
      if (!packing_.unpack(packed.subspan(i * packing_.words()), std::span(strings).subspan(i * width, width))) {
        throw InputError("its strings have other orbitals or another bit_length");
      }
    }
    return strings;
  }

  /// The bit patterns of the amplitudes, with which the file must end.
  std::span<const Word> take_amplitudes(Word rows, Word columns) {
    const std::span<const Word> amplitudes = take(rows, columns);
    if (!rest_.empty()) throw InputError("it is longer than its header says, as with complex amplitudes");
    return amplitudes;
  }

 private:
  std::span<const Word> take(Word rows, Word columns) {
    if (columns != 0 && rows > rest_.size() / columns) throw InputError("it is cut off");
    const std::span<const Word> taken = rest_.first(rows * columns);
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  int bits_;
  WordPacking packing_;
  std::shared_ptr<void> mapping_;
  std::span<const Word> counts_;
  std::span<const Word> rest_;
};

/// Runs read(), and names `path` in any error.
template <class Reader>
auto reading(const fs::path& path, Reader read) {
  try {
    return read();
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("cannot load the checkpoint {}: {}", path.string(), error.what()));
  }
}

std::vector<Index> positions_in(const StringList& list, std::span<const Word> strings) {
  std::vector<Index> positions;
  for (; !strings.empty(); strings = strings.subspan(list.words_per_string())) {
    positions.push_back(list.find(strings.first(list.words_per_string())).value());
  }
  return positions;
}

struct Block {
  CheckpointFile file;
  std::vector<Word> alpha;
  std::vector<Word> beta;
  std::span<const Word> amplitudes;
};

/// Blocks that tile a product. Their strings may be in any order, as after SBD's --shuffle.
class BlockWavefunction final : public Wavefunction {
 public:
  BlockWavefunction(Basis product, std::vector<Block> blocks)
      : Wavefunction(std::move(product)), blocks_(std::move(blocks)), rows_(basis().alpha().size()) {
    for (const Block& block : blocks_) {
      const std::size_t width = columns_.emplace_back(positions_in(basis().beta(), block.beta)).size();
      std::size_t offset = 0;
      for (const Index a : positions_in(basis().alpha(), block.alpha)) {
        rows_[a].push_back({columns_.size() - 1, block.amplitudes.subspan(offset, width)});
        offset += width;
      }
    }
    for (const std::vector<Piece>& row : rows_) {
      Index length = 0;
      for (const Piece& piece : row) length += std::ssize(piece.amplitudes);
      if (length != basis().beta().size()) throw InputError("a file is missing, or is left over from another run");
    }
  }

  void read(Index first, std::span<double> amplitudes) const override {
    std::ranges::fill(amplitudes, 0);
    const Index width = basis().beta().size();
    for (Index a = first / width; a * width < first + std::ssize(amplitudes); ++a) {
      for (const Piece& piece : rows_[a]) {
        for (std::size_t k = 0; k < piece.amplitudes.size(); ++k) {
          const Index i = a * width + columns_[piece.block][k] - first;
          if (i >= 0 && i < std::ssize(amplitudes)) amplitudes[i] = std::bit_cast<double>(piece.amplitudes[k]);
        }
      }
    }
    if (!std::ranges::all_of(amplitudes, [](double c) { return std::isfinite(c); })) {
      throw InputError("the checkpoint has amplitudes that are not finite");
    }
  }

 private:
  struct Piece {
    std::size_t block;
    std::span<const Word> amplitudes;
  };

  std::vector<Block> blocks_;
  std::vector<std::vector<Piece>> rows_;     ///< Per alpha string: its row in each block that has it.
  std::vector<std::vector<Index>> columns_;  ///< Per block: the positions of its beta strings.
};

std::shared_ptr<const Wavefunction> read_product(std::span<const fs::path> paths, int orbitals, int bit_length) {
  std::vector<Block> blocks;
  std::vector<Word> alpha;
  std::vector<Word> beta;
  for (const fs::path& path : paths) {
    reading(path, [&] {
      Block block{CheckpointFile(path, 2, orbitals, bit_length), {}, {}, {}};
      block.alpha = block.file.take_strings(block.file.count(0));
      block.beta = block.file.take_strings(block.file.count(1));
      block.amplitudes = block.file.take_amplitudes(block.file.count(0), block.file.count(1));
      alpha.insert(alpha.end(), block.alpha.begin(), block.alpha.end());
      beta.insert(beta.end(), block.beta.begin(), block.beta.end());
      blocks.push_back(std::move(block));
    });
  }
  return reading(paths.front(), [&] {
    return std::make_shared<BlockWavefunction>(Basis({orbitals, alpha}, {orbitals, beta}), std::move(blocks));
  });
}

std::shared_ptr<const Wavefunction> read_list(std::span<const fs::path> paths, int orbitals, int bit_length) {
  std::vector<Word> interleaved;
  std::vector<Word> values;
  for (const fs::path& path : paths) {
    reading(path, [&] {
      CheckpointFile file(path, 1, 2 * orbitals, bit_length);
      std::ranges::copy(file.take_strings(file.count(0)), std::back_inserter(interleaved));
      std::ranges::copy(file.take_amplitudes(file.count(0), 1), std::back_inserter(values));
    });
  }
  const std::size_t width = words_for(orbitals);
  const std::size_t interleaved_width = words_for(2 * orbitals);
  std::vector<Word> alpha(values.size() * width);
  std::vector<Word> beta(alpha.size());
  for (std::size_t k = 0; k < values.size(); ++k) {
    deinterleave(std::span(interleaved).subspan(k * interleaved_width, interleaved_width),
                 std::span(alpha).subspan(k * width, width), std::span(beta).subspan(k * width, width));
  }
  return reading(paths.front(), [&] {
    const Basis basis = Basis::from_determinants(orbitals, alpha, beta);
    if (basis.size() != std::ssize(values)) throw InputError("determinants repeat, as with a file of another run");
    const std::vector<Index> rows = positions_in(basis.alpha(), alpha);
    const std::vector<Index> columns = positions_in(basis.beta(), beta);
    std::vector<double> amplitudes(values.size());
    for (std::size_t k = 0; k < values.size(); ++k) {
      const Determinant determinant{static_cast<std::int32_t>(rows[k]), static_cast<std::int32_t>(columns[k])};
      amplitudes[basis.find(determinant).value()] = std::bit_cast<double>(values[k]);
    }
    return make_wavefunction(basis, std::move(amplitudes));
  });
}

}  // namespace

std::shared_ptr<const Wavefunction> read_sbd_checkpoint(const std::string& prefix, const Basis& target,
                                                        int bit_length) {
  for (const bool product : {target.is_product(), !target.is_product()}) {
    const std::vector<fs::path> paths = sbd_checkpoint_files(prefix, product).existing();
    if (paths.empty()) continue;
    return flip_interleaved_signs((product ? read_product : read_list)(paths, target.orbitals(), bit_length));
  }
  throw InputError(fmt::format("cannot load the checkpoint {}: no such file",
                               sbd_checkpoint_files(prefix, target.is_product())[0].string()));
}

}  // namespace sbd::io
