#include "io/fcidump_writer.h"

#include <cstdio>
#include <random>

namespace sbd::test {
namespace {

class FcidumpWriter {
 public:
  FcidumpWriter(const Integrals& integrals, SpinForm form, Images images, int seed)
      : integrals_(integrals), form_(form), images_(images), random_(seed) {
    for (int p = 0; p < integrals.orbitals(); ++p) {
      for (int q = 0; q <= p; ++q) pairs_.push_back({p, q});
    }
  }

  std::string write() {
    const bool psi4 = form_ == SpinForm::psi4_interleaved;
    const bool unrestricted = form_ != SpinForm::restricted;
    text_ = " &FCI NORB=" + std::to_string(integrals_.orbitals() * (psi4 ? 2 : 1)) + ",NELEC=2,MS2=0," +
            (psi4 ? "UHF=.TRUE.," : "") + (form_ == SpinForm::molpro_blocks ? "IUHF=1," : "") + "\n &END\n";
    two_electron(SpinPair::alpha_alpha, Spin::alpha, Spin::alpha);
    if (unrestricted) two_electron(SpinPair::beta_beta, Spin::beta, Spin::beta);
    if (unrestricted) two_electron(SpinPair::alpha_beta, Spin::alpha, Spin::beta);
    one_electron(Spin::alpha);
    if (unrestricted) one_electron(Spin::beta);
    line(integrals_.constant(), {});
    return text_;
  }

 private:
  using Indices = std::array<int, 4>;

  [[nodiscard]] bool in_blocks() const {
    return form_ == SpinForm::molpro_blocks || form_ == SpinForm::unflagged_blocks;
  }

  [[nodiscard]] int index(int orbital, Spin spin) const {
    const int beta = spin == Spin::beta ? 1 : 0;
    if (form_ == SpinForm::psi4_interleaved || form_ == SpinForm::sbd_interleaved) return 2 * orbital + 1 + beta;
    return orbital + 1 + (form_ == SpinForm::beta_above_norb ? beta * integrals_.orbitals() : 0);
  }

  void line(double value, Indices at) {
    std::array<char, 64> buffer{};
    text_.append(buffer.data(), std::snprintf(buffer.data(), buffer.size(), " %.16E %d %d %d %d\n", value, at[0], at[1],
                                              at[2], at[3]));
  }

  void list(double value, Indices canonical, unsigned images) {
    const unsigned chosen = images_ == Images::random ? random_() % images : 0;
    for (unsigned image = 0; image < images && value != 0; ++image) {
      Indices at = canonical;
      if ((image & 1) != 0) std::swap(at[0], at[1]);
      if ((image & 2) != 0) std::swap(at[2], at[3]);
      if ((image & 4) != 0) at = {at[2], at[3], at[0], at[1]};
      if (images_ == Images::all || image == chosen) line(value, at);
    }
  }

  void two_electron(SpinPair spins, Spin left, Spin right) {
    for (std::size_t row = 0; row < pairs_.size(); ++row) {
      for (std::size_t column = 0; column < (left == right ? row + 1 : pairs_.size()); ++column) {
        const auto [p, q] = pairs_[row];
        const auto [r, s] = pairs_[column];
        list(integrals_.two_electron(spins)[row * pairs_.size() + column],
             {index(p, left), index(q, left), index(r, right), index(s, right)}, left != right && in_blocks() ? 4 : 8);
      }
    }
    if (in_blocks()) line(0, {});
  }

  void one_electron(Spin spin) {
    for (const auto [p, q] : pairs_) {
      list(integrals_.one_electron(spin)[pair_index(p, q)], {index(p, spin), index(q, spin)}, 2);
    }
    if (in_blocks()) line(0, {});
  }

  const Integrals& integrals_;
  SpinForm form_;
  Images images_;
  std::mt19937 random_;
  std::vector<std::array<int, 2>> pairs_;
  std::string text_;
};

}  // namespace

std::string fcidump_text(const Integrals& integrals, SpinForm form, Images images, int seed) {
  return FcidumpWriter(integrals, form, images, seed).write();
}

}  // namespace sbd::test
