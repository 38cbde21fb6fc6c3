// The direct and the factored product have no arithmetic in common. They must agree on any vector.
#include <algorithm>
#include <cmath>
#include <random>

#include "models/electronic/direct/excitation_list.h"
#include "models/electronic/factored/column_table.h"
#include "models/electronic/integrals/symmetry.h"
#include "models/electronic/subspaces/product_subspace.h"
#include "solver/harness.h"
#include "space/products/shared_exchange.h"
#include "space/strings/fixed_string.h"

namespace sbd::test {
namespace {

constexpr ProductDesign direct_design{.engine = Engine::direct};
constexpr ProductDesign fallback_design{.engine = Engine::direct, .string_length = StringLength::run_time};
constexpr ProductDesign dense_design{.storage = {Storage::dense, Storage::dense}};
constexpr ProductDesign family_design{.storage = {Storage::families, Storage::families}};
constexpr ProductDesign sparse_design{.storage = {Storage::sparse, Storage::sparse}};

Symmetry no_symmetry(const Integrals& integrals) { return {PointGroup::trivial(integrals.orbitals()), false}; }
Symmetry all_symmetry(const Integrals& integrals) { return {find_point_group(integrals, 1e-12), true}; }

/// The products with one random vector per sector, one after the other.
Vector random_products(Device& device, Subspace& subspace) {
  std::mt19937 random(world()->rank());
  Vector products;
  for (const Sector& sector : subspace.sectors()) {
    const std::unique_ptr<Operator> hamiltonian = subspace.hamiltonian(sector);
    Vector x = download(device, hamiltonian->diagonal(), hamiltonian->size());
    for (double& value : x) value = value == padding_diagonal ? 0 : std::uniform_real_distribution(-1.0, 1.0)(random);
    const Buffer<double> y(device, hamiltonian->size());
    const Buffer<double> source = upload(device, x);
    hamiltonian->apply(source.data(), y.data(), Accuracy::fp64);
    const Vector product = download(device, y);
    products.insert(products.end(), product.begin(), product.end());
  }
  return products;
}

/// Expects each design to give the products of the direct engine, to 1e-12 of their largest element.
/// On CPU ranks, the first goes by messages and the others through shared memory.
void expect_direct_products(Backend backend, const Integrals& integrals, const Basis& basis, const Symmetry& symmetry,
                            PanelCounts panels, std::initializer_list<ProductDesign> designs) {
  const std::shared_ptr<Device> device = borrow_device(backend == Backend::gpu ? 0 : cpu_ordinal);
  const DeviceScope scope(ordinal_of(*device));
  const Grid grid = complete_grid({}, world()->size());
  const Team team(*device, world(), grid);
  const bool can_share = backend == Backend::cpu && world()->size() > 1;
  Team sharing_team(*device, world(), grid);
  if (can_share) sharing_team.share(SharedMemory::open(world(), SharedExchange::slots(grid), 1 << 28));
  const DeviceIntegrals device_integrals(*device, integrals);
  const Partition partition(basis, symmetry, team.grid(), panels);
  const auto products = [&](const Team& ranks, const ProductDesign& design) {
    return random_products(*device, *make_product_subspace(ranks, device_integrals, partition, design));
  };
  const Vector expected = products(team, direct_design);
  double largest = 0;
  for (const double value : expected) largest = std::max(largest, std::abs(value));
  largest = world()->reduced(largest, Reduction::max);
  EXPECT_GT(largest, 1);
  for (const ProductDesign& design : designs) {
    const Vector actual = products(sharing_team, design);
    const auto close = [&](double left, double right) { return std::abs(left - right) <= 1e-12 * largest; };
    const auto [found, wanted] = std::ranges::mismatch(actual, expected, close);
    EXPECT_TRUE(found == actual.end()) << "design " << &design - designs.begin() << ": element "
                                       << found - actual.begin() << " is " << *found << ", not " << *wanted;
  }
}

/// The GPU's table of D, with more shared memory than a GPU has, and the fewest rows of V that its kernel takes.
ColumnTable roomiest_column_table(const Integrals& integrals, const Basis& basis) {
  const std::shared_ptr<Device> device = borrow_device(cpu_ordinal);
  const DeviceIntegrals device_integrals(*device, integrals);
  const LocalPartition partition(*device, {basis, no_symmetry(integrals), {1, 1, 1}, {}}, {});
  const LocalLinks links(partition);
  return {OppositeSpinSetup({*device, device_integrals, partition, links, false}), 0, 16, 0x7fff};
}

/// Unstructured integrals that are quick to make for many orbitals.
Integrals scrambled_integrals(int orbitals) {
  Integrals integrals(orbitals);
  const Index pairs = pair_count(orbitals);
  for (const std::span<double> array : integrals.storage()) {
    double* element = array.data();
    for (Index i = 0; i < std::ssize(array) / pairs; ++i) {
      for (Index j = 0; j < pairs; ++j) *element++ = static_cast<double>((i + 3) * (j + 3) % 1021 - 510) / 1021;
    }
  }
  return integrals;
}

/// A string that fills every other orbital, and all of its single excitations.
StringList singles_of_half_filling(int orbitals) {
  std::vector<Word> centre(words_for(orbitals));
  for (int p = 0; p < orbitals; p += 2) flip_orbital(centre.data(), p);
  std::vector<Word> words = centre;
  for (int p = 1; p < orbitals; p += 2) {
    for (int q = 0; q < orbitals; q += 2) {
      Word* string = &*words.insert(words.end(), centre.begin(), centre.end());
      flip_orbital(string, p);
      flip_orbital(string, q);
    }
  }
  return {orbitals, words};
}

}  // namespace

TEST_P(EveryBackend, EnginesAgreeInEverySectorAndPanel) {
  for (const int irreps : {1, 8}) {
    const Integrals integrals =
        random_integrals({.orbitals = 12, .character = Character::unstructured, .irreps = irreps});
    const StringList strings = connected_strings(12, 4, 150, 1);
    for (const Basis& basis : {Basis(strings, strings), Basis(strings, connected_strings(12, 3, 70, 2))}) {
      for (const PanelCounts panels : {PanelCounts{1, 1}, PanelCounts{3, 2}}) {
        SCOPED_TRACE(testing::Message() << irreps << " irreps, " << basis.size() << " determinants, " << panels.rows);
        for (const Symmetry& symmetry : {no_symmetry(integrals), all_symmetry(integrals)}) {
          expect_direct_products(options.backend, integrals, basis, symmetry, panels,
                                 {dense_design, sparse_design, family_design});
        }
      }
    }
  }
}

TEST_P(EveryBackend, EnginesAgreeOnUnrestrictedIntegrals) {
  const Integrals integrals =
      random_integrals({.orbitals = 14, .character = Character::unstructured, .kind = Orbitals::unrestricted});
  const Basis basis(connected_strings(14, 5, 90, 1), connected_strings(14, 4, 300, 2));
  expect_direct_products(options.backend, integrals, basis, no_symmetry(integrals), {2, 1},
                         {dense_design, family_design});
}

TEST_P(EveryBackend, FamiliesOfHolesAndOfLopsidedListsAgreeWithTheDirectEngine) {
  const Integrals integrals = random_integrals({.orbitals = 11, .character = Character::unstructured, .irreps = 2});
  for (const auto& [alpha, beta] :
       {std::pair(8, 9), std::pair(11, 5), std::pair(6, 0), std::pair(10, 2), std::pair(7, 1)}) {
    SCOPED_TRACE(testing::Message() << alpha << " and " << beta << " electrons");
    for (const PanelCounts panels : {PanelCounts{1, 1}, PanelCounts{2, 3}}) {
      expect_direct_products(options.backend, integrals, full_basis(11, alpha, beta), all_symmetry(integrals), panels,
                             {family_design});
    }
  }
}

TEST_P(EveryBackend, EnginesAgreeWhenColumnsComeInBatches) {
  const Integrals integrals = scrambled_integrals(60);
  const Basis basis(connected_strings(60, 4, 30, 1), connected_strings(60, 4, 6000, 2));
  EXPECT_GT(roomiest_column_table(integrals, basis).batches.size(), 1);
  expect_direct_products(options.backend, integrals, basis, no_symmetry(integrals), {}, {sparse_design, family_design});
}

TEST_P(EveryBackend, EnginesAgreeWhenATileIsSplitByPairs) {
  if (world()->size() > 1) GTEST_SKIP() << "every rank would hold 134 MB of integrals";
  const Integrals integrals = scrambled_integrals(90);
  const Basis basis(connected_strings(90, 2, 12, 1), singles_of_half_filling(90));
  const std::vector<Piece> pieces = roomiest_column_table(integrals, basis).pieces;
  EXPECT_TRUE(std::ranges::adjacent_find(pieces, {}, &Piece::column) != pieces.end());
  expect_direct_products(options.backend, integrals, basis, no_symmetry(integrals), {}, {dense_design});
}

TEST_P(EveryBackend, FixedLengthKernelsAgreeWithTheFallback) {
  for (const int orbitals : {32, 64, 70}) {
    SCOPED_TRACE(testing::Message() << orbitals << " orbitals");
    const std::vector places{0, 1, 9, orbitals / 2 - 1, orbitals / 2, orbitals - 7, orbitals - 6, orbitals - 1};
    const Integrals integrals =
        relabel(random_integrals({.orbitals = 8, .character = Character::unstructured}), places, orbitals);
    const Basis basis(relabel(StringList::all(8, 4), places, orbitals),
                      relabel(StringList::all(8, 3), places, orbitals));
    expect_direct_products(options.backend, integrals, basis, no_symmetry(integrals), {},
                           {fallback_design, dense_design, family_design});
  }
}

template <class String>
void expect_signs_of_fallback(int orbitals) {
  std::mt19937_64 random(orbitals);
  std::array<Word, max_words> words{};
  for (int p = 0; p < orbitals; ++p) words[p / word_bits] |= (random() & 1) << p % word_bits;
  const StringView view{words.data(), words_for(orbitals)};
  const String string(view);
  for (int p = 0; p < orbitals; ++p) {
    for (int q = 0; q < orbitals; ++q) {
      ASSERT_EQ(move_sign(string, p, q), move_sign(view, p, q)) << p << " " << q << " of " << orbitals;
      ASSERT_EQ(move_sign_32bit(string, p, q), move_sign(view, p, q)) << p << " " << q << " of " << orbitals;
    }
  }
}

TEST(ExcitationKernels, ParityIsTheSameForEveryStringType) {
  expect_signs_of_fallback<String32>(32);
  expect_signs_of_fallback<String64>(64);
  expect_signs_of_fallback<String128>(128);
  expect_signs_of_fallback<StringView>(max_orbitals);
}

TEST(ExcitationKernels, ReorderingIsAStableSortByBlockOfKets) {
  constexpr int lowest_ket = 1005;
  std::mt19937 random;
  std::vector<Excitation> entries{{0, lowest_ket, {}, {}}};
  for (int k = 1; k < 250; ++k) {
    const auto label = static_cast<std::uint8_t>(k);
    entries.push_back({k / 9, lowest_ket + static_cast<int>(random() % 200), {label, 1}, {2, label}});
  }
  const auto fields = [](const Excitation& entry) {
    return std::tuple(entry.bra, entry.ket, entry.creation, entry.annihilation);
  };
  for (const int block_size : {1, 7, 32, 1000}) {
    std::vector<Excitation> expected = entries;
    std::ranges::stable_sort(expected, {},
                             [&](const Excitation& entry) { return (entry.ket - lowest_ket) / block_size; });
    EXPECT_TRUE(std::ranges::equal(in_ket_blocks(entries, block_size), expected, {}, fields, fields)) << block_size;
  }
}

}  // namespace sbd::test
