#include "sbd/io/problem.h"

namespace sbd::io {

Problem read_problem(const std::filesystem::path& fcidump, const BasisRequest& request, Remarks& remarks) {
  const Fcidump file(fcidump, remarks);
  Basis basis = select_basis(file.header(), request, remarks);
  return {file.integrals(), std::move(basis)};
}

}  // namespace sbd::io
