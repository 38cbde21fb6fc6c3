#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sbd/basis/string_list.h"
#include "sbd/parallel/communicator.h"

namespace sbd {

/// A determinant, as positions in the alpha and beta lists of its basis.
struct Determinant {
  std::int32_t alpha;
  std::int32_t beta;
  auto operator<=>(const Determinant&) const = default;
};

/// The selected determinants, in ascending order of (alpha string, beta string). Copies share their data.
///
/// Signs are PySCF's: a determinant is its alpha creation operators followed by its beta ones.
///
/// A list may be sharded: each of some ranks then holds all its strings, but only a stretch of its determinants. Those
/// ranks solve it together, and together call the methods that say "collective".
class Basis {
 public:
  /// Every pair of an alpha string and a beta string.
  Basis(StringList alpha, StringList beta);

  /// Every pair of two strings of one list.
  explicit Basis(const StringList& strings) : Basis(strings, strings) {}

  /// A list of determinants: the k-th string of `alpha` with the k-th of `beta`, in any order and with any duplicates.
  /// Both hold words_for(orbitals) words per determinant.
  static Basis from_determinants(int orbitals, std::span<const Word> alpha, std::span<const Word> beta);

  /// A list that is in order already. With several ranks it is sharded, and each gives the next stretch, of any length.
  /// Strings without a determinant are dropped. Throws InputError unless it ascends. Collective.
  static Basis from_positions(const StringList& alpha, const StringList& beta, std::vector<Determinant> stretch,
                              std::shared_ptr<const Communicator> ranks = serial_communicator());

  /// The same basis with its list, if it has one, spread over `ranks`, or on each rank. Collective.
  [[nodiscard]] Basis sharded(std::shared_ptr<const Communicator> ranks) const;
  [[nodiscard]] Basis whole() const;

  [[nodiscard]] int orbitals() const { return alpha().orbitals(); }
  [[nodiscard]] const StringList& alpha() const { return data_->alpha; }
  [[nodiscard]] const StringList& beta() const { return data_->beta; }
  [[nodiscard]] const StringList& strings(Spin spin) const { return spin == Spin::alpha ? alpha() : beta(); }

  [[nodiscard]] bool is_product() const { return data_->listed == 0; }
  [[nodiscard]] Index size() const { return is_product() ? alpha().size() * beta().size() : data_->listed; }

  [[nodiscard]] bool is_sharded() const { return data_->ranks->size() > 1; }
  [[nodiscard]] const std::shared_ptr<const Communicator>& ranks() const { return data_->ranks; }

  /// Throws InputError for a determinant that this rank does not hold.
  [[nodiscard]] Determinant operator[](Index i) const {
    if (is_product())
      return {static_cast<std::int32_t>(i / beta().size()), static_cast<std::int32_t>(i % beta().size())};
    if (i < first_held() || i - first_held() >= std::ssize(list())) throw_not_held(i);
    return list()[i - first_held()];
  }

  /// The determinants of a list that this rank holds, and the position of the first.
  [[nodiscard]] std::span<const Determinant> list() const { return data_->list; }
  [[nodiscard]] Index first_held() const { return data_->first; }

  /// Consecutive determinants, or those at some positions, whichever ranks hold them. Collective.
  [[nodiscard]] std::vector<Determinant> read(Index first, Index count) const;
  [[nodiscard]] std::vector<Determinant> read(std::span<const Index> positions) const;

  /// The memory that it takes on each rank, if so many share its list.
  [[nodiscard]] Index bytes(int ranks) const;

  /// Position of a pair of strings, if the basis has it. Collective.
  [[nodiscard]] std::optional<Index> find(Determinant determinant) const;

  /// Collective.
  bool operator==(const Basis& other) const;

  /// Whether the two have the same numbers of orbitals and of electrons. Otherwise they share no determinant.
  [[nodiscard]] bool is_same_system(const Basis& other) const {
    return orbitals() == other.orbitals() && alpha().electrons() == other.alpha().electrons() &&
           beta().electrons() == other.beta().electrons();
  }

  /// Throws InputError, with the name of what has the other basis, unless they do.
  void require_same_system(const Basis& other, std::string_view other_name) const;

 private:
  struct Data {
    StringList alpha;
    StringList beta;
    std::vector<Determinant> list{};
    Index listed = 0;  ///< On all ranks.
    Index first = 0;
    std::shared_ptr<const Communicator> ranks = serial_communicator();
  };
  explicit Basis(Data data);
  [[noreturn]] void throw_not_held(Index position) const;

  std::shared_ptr<const Data> data_;
};

}  // namespace sbd
