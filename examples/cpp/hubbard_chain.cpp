// Solves a Hubbard chain at several strengths of its repulsion, with integrals and amplitudes in memory.
#include <sbd/sbd.h>

#include <iomanip>
#include <iostream>
#include <numeric>

namespace {

sbd::Integrals hubbard_chain(int sites, double repulsion) {
  sbd::Integrals integrals(sites);
  for (int site = 0; site < sites; ++site) {
    if (site > 0) integrals.set_one_electron(site, site - 1, -1);
    integrals.set_two_electron(site, site, site, site, repulsion);
  }
  return integrals;
}

}  // namespace

int main() try {
  constexpr int sites = 8;
  const sbd::Basis basis(sbd::StringList::all(sites, sites / 2));

  // The solver keeps the tables of the basis, and starts each solve from the last state.
  sbd::Solver solver(hubbard_chain(sites, 0));
  std::cout << std::fixed << std::setprecision(8);
  for (const double repulsion : {0, 2, 4}) {
    solver.set_integrals(hubbard_chain(sites, repulsion));
    const sbd::Result result = solver.solve(basis);
    if (!result.converged()) return 3;

    const std::shared_ptr<const sbd::Wavefunction> state = result.states[0].amplitudes;
    const std::vector<double> c = state->read_all();
    const std::vector<double> hc = solver.apply(state)->read_all();
    std::cout << "U = " << repulsion << "   E = " << result.energy()
              << "   <c|H|c> = " << std::inner_product(c.begin(), c.end(), hc.begin(), 0.0) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
