// Prints the three lowest states in the product of a list of strings with itself:
//   lowest_states examples/o2.fcidump examples/o2.txt
#include <sbd/io/problem.h>
#include <sbd/sbd.h>

#include <iomanip>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: lowest_states FCIDUMP STRINGS\n";
    return 2;
  }
  sbd::io::BasisRequest request;
  request.alpha = std::filesystem::path(argv[2]);
  sbd::io::Remarks remarks;
  const auto [integrals, basis] = sbd::io::read_problem(argv[1], request, remarks);
  for (const std::string& warning : remarks.warnings) std::cerr << "warning: " << warning << '\n';

  sbd::Options options;
  options.roots = 3;
  const sbd::Result result = sbd::solve(integrals, basis, options);

  std::cout << basis.size() << " determinants on the " << result.plan.backend << '\n' << std::fixed;
  for (const sbd::State& state : result.states) {
    std::cout << "E = " << std::setprecision(8) << state.energy;
    if (state.spin_square) std::cout << "   S^2 = " << std::setprecision(3) << *state.spin_square;
    std::cout << '\n';
  }
  return result.converged() ? 0 : 3;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
