#include "sbd/io/state_file.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>

#include "io/hdf5/hdf5_file.h"
#include "sbd/core/error.h"
#include "sbd/io/file_series.h"
#include "sbd/io/output_file.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::io {
namespace {

namespace fs = std::filesystem;
using hdf5::Dataset;
using hdf5::File;
using hdf5::Shape;

/// Runs `work`, and puts the file's name and the `problem` before the reason of any error.
template <class Failure, class Work>
void explain_errors(const fs::path& path, std::string_view problem, Work work) {
  try {
    work();
  } catch (const Error& error) {
    throw Failure(fmt::format("{} {}: {}", path.string(), problem, error.what()));
  }
}

Shape strings_shape(const StringList& strings) {
  return {static_cast<hsize_t>(strings.size()), static_cast<hsize_t>(strings.words_per_string())};
}

Shape amplitudes_shape(const Basis& basis, hsize_t roots) {
  if (!basis.is_product()) return {roots, static_cast<hsize_t>(basis.size())};
  return {roots, static_cast<hsize_t>(basis.alpha().size()), static_cast<hsize_t>(basis.beta().size())};
}

void write_basis(const File& file, const Basis& basis) {
  file.set_integer("orbitals", basis.orbitals());
  file.set_integer("alpha_electrons", basis.alpha().electrons());
  file.set_integer("beta_electrons", basis.beta().electrons());
  file.set_text("basis", basis.is_product() ? "product" : "list");
  file.create_dataset<Word>("alpha_strings", strings_shape(basis.alpha())).write(0, basis.alpha().words());
  file.create_dataset<Word>("beta_strings", strings_shape(basis.beta())).write(0, basis.beta().words());
  if (!basis.is_product())
    static_cast<void>(file.create_dataset<std::int32_t>("determinants", {static_cast<hsize_t>(basis.size()), 2}));
}

/// A dataset with one entry of the given shape per state: the arrays of parts(state), one after the other.
template <class Parts>
void write_per_state(const File& file, const char* name, std::span<const State> states, Shape shape, Parts parts) {
  shape.insert(shape.begin(), states.size());
  const Dataset dataset = file.create_dataset<double>(name, shape);
  Index written = 0;
  for (const State& state : states) {
    for (const std::vector<double>& part : parts(state)) {
      dataset.write<double>(written, part);
      written += std::ssize(part);
    }
  }
}

void write_observables(const File& file, std::span<const State> states) {
  const auto write_numbers = [&](const char* name, auto number) {
    write_per_state(file, name, states, {}, [&](const State& s) { return std::array{std::vector{number(s)}}; });
  };
  write_numbers("energies", [](const State& s) { return s.energy; });
  write_numbers("residuals", [](const State& s) { return s.residual; });

  const State& first = states.front();
  const hsize_t n = first.amplitudes->basis().orbitals();
  if (first.spin_square) write_numbers("spin_squares", [](const State& s) { return s.spin_square.value(); });
  if (!first.occupancies[0].empty()) {
    write_per_state(
        file, "occupancies", states, {2, n}, [](const State& s) -> auto& { return s.occupancies; });
  }
  if (first.density_matrices) {
    write_per_state(
        file, "rdm1", states, {2, n, n}, [](const State& s) -> auto& { return s.density_matrices.value().one; });
    write_per_state(
        file, "rdm2", states, {3, n, n, n, n}, [](const State& s) -> auto& { return s.density_matrices.value().two; });
  }
}

/// A state file on its way to the disk: everything but the amplitudes and the determinants is written at once.
class StateWriter {
 public:
  StateWriter(const fs::path& path, std::span<const State> states) : file_(File::create(path)) {
    const Basis& basis = states.front().amplitudes->basis();
    file_.set_text("format", "FastSBD states");
    file_.set_integer("format_version", state_file_version);
    file_.set_text("sign_convention", "PySCF: alpha creation operators, then beta");
    write_basis(file_, basis);
    write_observables(file_, states);
    static_cast<void>(file_.create_dataset<double>("amplitudes", amplitudes_shape(basis, states.size())));
  }

  void write_determinants(Index first, std::span<const Determinant> slab) {
    file_.dataset("determinants").write(2 * first, std::span(&slab.front().alpha, 2 * slab.size()));
  }
  void write_amplitudes(Index first, std::span<const double> slab) { file_.dataset("amplitudes").write(first, slab); }
  void close() { file_.close(); }

 private:
  File file_;
};

void require_shape(const Dataset& dataset, std::string_view name, const Shape& shape) {
  if (dataset.shape() == shape) return;
  throw Error(
      fmt::format("{} has the shape ({}), not ({})", name, fmt::join(dataset.shape(), ", "), fmt::join(shape, ", ")));
}

StringList read_strings(const File& file, const char* name) {
  const Dataset dataset = file.dataset(name);
  if (dataset.size() > max_strings * max_words) throw Error(fmt::format("{} is too long", name));
  const std::vector<Word> words = dataset.read_all<Word>();
  StringList strings(file.integer("orbitals"), words);
  if (!std::ranges::equal(strings.words(), words)) throw Error(fmt::format("{} is not in ascending order", name));
  return strings;
}

/// The strings of a file, and this rank's stretch of its list, if it has one.
struct StoredBasis {
  Basis product;
  std::optional<std::vector<Determinant>> stretch;
};

StoredBasis read_basis(const File& file, const Communicator& holders) {
  if (!file.has_attribute("format_version")) throw Error("it has no format_version");
  if (const int version = file.integer("format_version"); version != state_file_version) {
    throw Error(fmt::format("its format has version {}, and this build reads version {}", version, state_file_version));
  }
  Basis product(read_strings(file, "alpha_strings"), read_strings(file, "beta_strings"));
  if (!file.has_dataset("determinants")) return {product, std::nullopt};

  const Dataset dataset = file.dataset("determinants");
  require_shape(dataset, "determinants", {static_cast<hsize_t>(dataset.size() / 2), 2});
  const auto start_of = [&](int rank) { return part_begin(dataset.size() / 2, holders.size(), rank); };
  std::vector<Determinant> stretch(start_of(holders.rank() + 1) - start_of(holders.rank()));
  if (!stretch.empty())
    dataset.read(2 * start_of(holders.rank()), std::span(&stretch.front().alpha, 2 * stretch.size()));
  return {product, std::move(stretch)};
}

/// The open dataset keeps the file alive, even after a later save has taken its name.
class StoredWavefunction final : public Wavefunction {
 public:
  StoredWavefunction(Basis basis, const File& file, Index root)
      : Wavefunction(std::move(basis)), amplitudes_(file.dataset("amplitudes")), root_(root) {}

  void read(Index first, std::span<double> amplitudes) const override {
    amplitudes_.read(root_ * basis().size() + first, amplitudes);
  }

 private:
  Dataset amplitudes_;
  Index root_;
};

std::vector<State> read_states(const File& file, const Basis& basis) {
  const std::vector<double> energies = file.dataset("energies").read_all<double>();
  if (energies.empty()) throw Error("it holds no state");
  require_shape(file.dataset("residuals"), "residuals", {energies.size()});
  require_shape(file.dataset("amplitudes"), "amplitudes", amplitudes_shape(basis, energies.size()));
  const std::vector<double> residuals = file.dataset("residuals").read_all<double>();

  std::vector<State> states(energies.size());
  for (Index root = 0; root < std::ssize(states); ++root) {
    states[root].energy = energies[root];
    states[root].residual = residuals[root];
    states[root].amplitudes = std::make_shared<StoredWavefunction>(basis, file, root);
  }
  return states;
}

/// Reads this rank's share of a range, which makes HDF5 verify its checksums, and returns the share's sum of squares.
double scan_share(const Dataset& dataset, Index first, Index count, const Communicator& communicator) {
  constexpr Index piece_size = Index{1} << 20;
  std::vector<double> piece;
  double sum = 0;
  for (Index done = communicator.rank() * piece_size; done < count; done += communicator.size() * piece_size) {
    piece.resize(std::min(piece_size, count - done));
    dataset.read(first + done, std::span(piece));
    sum += std::inner_product(piece.begin(), piece.end(), piece.begin(), 0.0);
  }
  return sum;
}

/// Verifies this rank's share of what read_states() leaves in the file, and returns its part of each squared norm.
std::vector<double> verify_share(const File& file, std::span<const State> states, const Communicator& communicator) {
  for (const char* name : {"spin_squares", "occupancies", "rdm1", "rdm2"}) {
    if (!file.has_dataset(name)) continue;
    const Dataset dataset = file.dataset(name);
    scan_share(dataset, 0, dataset.size(), communicator);
  }
  const Index size = states.front().amplitudes->basis().size();
  std::vector<double> squares;
  for (Index root = 0; root < std::ssize(states); ++root) {
    squares.push_back(scan_share(file.dataset("amplitudes"), root * size, size, communicator));
  }
  return squares;
}

}  // namespace

void write_state_file(const fs::path& path, std::span<const State> states, const Communicator& communicator) {
  if (states.empty()) throw InputError(fmt::format("there is no state to write to {}", path.string()));
  const auto writing = [&](auto work) { explain_errors<Error>(path, "could not be written", work); };
  std::optional<DraftFile> draft;
  std::optional<StateWriter> writer;
  run_on_first_rank(communicator, [&] {
    draft.emplace(path);
    writing([&] { writer.emplace(draft->path(), states); });
  });
  const Basis& basis = states.front().amplitudes->basis();
  for (Index first = 0; first < basis.size() && !basis.is_product(); first += Wavefunction::slab_size) {
    const std::vector<Determinant> slab = basis.read(first, std::min(Wavefunction::slab_size, basis.size() - first));
    run_on_first_rank(communicator, [&] { writing([&] { writer->write_determinants(first, slab); }); });
  }
  Index written = 0;
  for (const State& state : states) {
    stream_to_first_rank(*state.amplitudes, communicator, [&](Index first, std::span<const double> slab) {
      writing([&] { writer->write_amplitudes(written + first, slab); });
    });
    written += state.amplitudes->basis().size();
  }
  run_on_first_rank(communicator, [&] {
    writing([&] { writer->close(); });
    draft->commit();
  });
}

std::vector<State> read_state_file(const fs::path& path, const Communicator& communicator,
                                   const std::shared_ptr<const Communicator>& holders) {
  constexpr std::string_view problem = "is damaged or is not a FastSBD state file";
  const auto reading = [&](auto work) { explain_errors<InputError>(path, problem, work); };
  std::optional<File> file;
  std::optional<StoredBasis> stored;
  communicator.run_together([&] {
    if (!fs::is_regular_file(path)) throw InputError(fmt::format("cannot open {}: no such file", path.string()));
    reading([&] { stored = read_basis(file.emplace(File::open(path)), *holders); });
  });
  Basis basis = stored.value().product;
  if (auto& stretch = stored.value().stretch) {
    reading([&] { basis = Basis::from_positions(basis.alpha(), basis.beta(), std::move(*stretch), holders); });
  }
  std::vector<State> states;
  std::vector<double> squares;
  communicator.run_together([&] {
    reading([&] {
      states = read_states(*file, basis);
      squares = verify_share(*file, states, communicator);
    });
  });

  // A chunk that a crash has zeroed, checksum and all, passes Fletcher's test, but not this one.
  communicator.allreduce(squares, Reduction::sum);
  for (const double square : squares) {
    if (std::abs(square - 1) < 1e-5) continue;
    throw InputError(fmt::format("{} {}: a state has the norm {}", path.string(), problem, std::sqrt(square)));
  }
  return states;
}

}  // namespace sbd::io
