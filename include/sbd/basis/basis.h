#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sbd/basis/string_list.h"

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
class Basis {
 public:
  /// Every pair of an alpha string and a beta string.
  Basis(StringList alpha, StringList beta);

  /// Every pair of two strings of one list.
  explicit Basis(const StringList& strings) : Basis(strings, strings) {}

  /// A list of determinants: the k-th string of `alpha` with the k-th of `beta`, in any order and with any duplicates.
  /// Both hold words_for(orbitals) words per determinant.
  static Basis from_determinants(int orbitals, std::span<const Word> alpha, std::span<const Word> beta);

  /// A list that is in order already. Throws InputError unless it ascends, and has each of the strings.
  static Basis from_positions(StringList alpha, StringList beta, std::vector<Determinant> list);

  [[nodiscard]] int orbitals() const { return alpha().orbitals(); }
  [[nodiscard]] const StringList& alpha() const { return data_->alpha; }
  [[nodiscard]] const StringList& beta() const { return data_->beta; }
  [[nodiscard]] const StringList& strings(Spin spin) const { return spin == Spin::alpha ? alpha() : beta(); }

  [[nodiscard]] bool is_product() const { return data_->list.empty(); }
  [[nodiscard]] Index size() const {
    return is_product() ? alpha().size() * beta().size() : static_cast<Index>(data_->list.size());
  }
  [[nodiscard]] Determinant operator[](Index i) const {
    if (!is_product()) return data_->list[i];
    return {static_cast<std::int32_t>(i / beta().size()), static_cast<std::int32_t>(i % beta().size())};
  }

  /// The determinants of a basis that is not a product.
  [[nodiscard]] std::span<const Determinant> list() const { return data_->list; }

  /// The memory that it takes.
  [[nodiscard]] Index bytes() const {
    return static_cast<Index>(alpha().words().size_bytes() + beta().words().size_bytes() + list().size_bytes());
  }

  /// Position of a pair of strings, if the basis has it.
  [[nodiscard]] std::optional<Index> find(Determinant determinant) const;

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
    std::vector<Determinant> list;
  };
  explicit Basis(Data data);

  std::shared_ptr<const Data> data_;
};

}  // namespace sbd
