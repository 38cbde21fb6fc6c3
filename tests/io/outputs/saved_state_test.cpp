// State files and SBD's checkpoints. tests/program/ compares them with h5py and with files that SBD wrote.

#include <cmath>
#include <random>

#include "sbd/core/error.h"
#include "sbd/io/sbd_checkpoint.h"
#include "sbd/io/state_file.h"
#include "scratch_folder.h"
#include "support/problems.h"
#include "support/reference.h"

namespace sbd::test {
namespace {

using SavedStates = InScratchFolder;

State random_state(const Basis& basis, int seed) {
  std::mt19937_64 generator(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  Vector amplitudes(basis.size());
  for (double& c : amplitudes) c = uniform(generator);
  const double norm = std::sqrt(dot(amplitudes, amplitudes));
  for (double& c : amplitudes) c /= norm;
  State state;
  state.energy = -seed;
  state.residual = 1e-7 * seed;
  state.amplitudes = make_wavefunction(basis, amplitudes);
  return state;
}

Basis scattered_product(int orbitals, int alpha_count, int beta_count) {
  return {scattered_strings(orbitals, 5, alpha_count, 1), scattered_strings(orbitals, 4, beta_count, 2)};
}

/// Strings that end at and beyond word boundaries, lists, and a product of more than one slab.
std::vector<Basis> awkward_bases() {
  std::vector<Basis> bases{scattered_product(9, 1, 1), scattered_product(40, 1501, 1409)};
  for (const int orbitals : {32, 33, 64, 65, 128}) {
    bases.push_back(scattered_product(orbitals, 11, 7));
    bases.push_back(random_determinants(bases.back(), 0.5, orbitals));
  }
  return bases;
}

bool same_state(const Wavefunction& left, const Wavefunction& right) {
  const Basis& basis = left.basis();
  bool same = basis.alpha() == right.basis().alpha() && basis.beta() == right.basis().beta() &&
              basis.is_product() == right.basis().is_product() && left.read_all() == right.read_all();
  for (Index i = 0; same && !basis.is_product() && i < basis.size(); ++i) same = basis[i] == right.basis()[i];

  Vector left_middle(basis.size() / 3);
  Vector right_middle(left_middle.size());
  left.read(basis.size() / 2, left_middle);
  right.read(basis.size() / 2, right_middle);
  return same && left_middle == right_middle;
}

TEST_F(SavedStates, ComeBackExactlyFromAStateFile) {
  for (const Basis& basis : awkward_bases()) {
    const std::vector<State> saved{random_state(basis, 2), random_state(basis, 1)};
    io::write_state_file(path("s.h5"), saved);
    const std::vector<State> loaded = io::read_state_file(path("s.h5"));
    ASSERT_EQ(loaded.size(), 2);
    for (const int root : {0, 1}) {
      EXPECT_EQ(loaded[root].energy, saved[root].energy);
      EXPECT_EQ(loaded[root].residual, saved[root].residual);
      EXPECT_TRUE(same_state(*loaded[root].amplitudes, *saved[root].amplitudes)) << basis.orbitals();
    }
  }
}

TEST_F(SavedStates, ComeBackExactlyFromACheckpoint) {
  for (const Basis& basis : awkward_bases()) {
    const State saved = random_state(basis, 1);
    for (const auto& [grid, bit_length] : {std::pair{Grid{3, 2}, 20}, std::pair{Grid{}, 64}}) {
      io::write_sbd_checkpoint(path("wf"), saved.amplitudes, grid, bit_length);
      EXPECT_TRUE(same_state(*io::read_sbd_checkpoint(path("wf"), basis, bit_length), *saved.amplitudes))
          << basis.orbitals();
    }
  }
}

TEST_F(SavedStates, StayReadableWhenTheirFilesAreReplaced) {
  const Basis basis = scattered_product(12, 5, 4);
  const State first = random_state(basis, 1);
  const auto save = [&](const State& state) {
    io::write_state_file(path("s.h5"), std::span(&state, 1));
    io::write_sbd_checkpoint(path("wf"), state.amplitudes);
  };
  save(first);
  const auto from_state_file = io::read_state_file(path("s.h5")).front().amplitudes;
  const auto from_checkpoint = io::read_sbd_checkpoint(path("wf"), basis);
  save(random_state(scattered_product(12, 3, 3), 2));
  EXPECT_TRUE(same_state(*from_state_file, *first.amplitudes));
  EXPECT_TRUE(same_state(*from_checkpoint, *first.amplitudes));
}

TEST_F(SavedStates, WithAnyByteChangedAreRefusedOrUnharmed) {
  const State saved = random_state(random_determinants(scattered_product(12, 5, 4), 0.7, 1), 1);
  io::write_state_file(path("s.h5"), std::span(&saved, 1));
  const std::string sound = contents("s.h5");
  int refused = 0;
  for (std::size_t k = 0; k < sound.size(); ++k) {
    std::string damaged = sound;
    damaged[k] = static_cast<char>(damaged[k] ^ 1 << k % 8);
    put("s.h5", damaged);
    try {
      const State loaded = io::read_state_file(path("s.h5")).front();
      EXPECT_TRUE(loaded.energy == saved.energy && same_state(*loaded.amplitudes, *saved.amplitudes)) << "byte " << k;
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST_F(SavedStates, InACheckpointThatIsCutOffAreRefused) {
  const Basis product = scattered_product(12, 5, 4);
  for (const Basis& basis : {product, random_determinants(product, 0.7, 1)}) {
    io::write_sbd_checkpoint(path("wf"), random_state(basis, 1).amplitudes);
    const std::string name = basis.is_product() ? "wf000000" : "wf000000.bin";
    const std::string whole = contents(name);
    for (std::size_t length = 0; length < whole.size(); length += 4) {
      put(name, whole.substr(0, length));
      EXPECT_THROW(io::read_sbd_checkpoint(path("wf"), basis), InputError) << length;
    }
  }
}

TEST_F(SavedStates, InACheckpointWithAMissingOrStrayFileAreRefused) {
  const Basis basis = scattered_product(12, 5, 4);
  io::write_sbd_checkpoint(path("wf"), random_state(basis, 1).amplitudes, {2, 2});
  put("wf000004", contents("wf000000"));
  EXPECT_THROW(io::read_sbd_checkpoint(path("wf"), basis), InputError);
  std::filesystem::remove(path("wf000003"));
  EXPECT_THROW(io::read_sbd_checkpoint(path("wf"), basis), InputError);
}

}  // namespace
}  // namespace sbd::test
