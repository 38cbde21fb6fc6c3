#include "common/shared_problem.h"

#include <array>
#include <optional>

#include "sbd/core/phase.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::program {
namespace {

/// Gives the other ranks the problem that rank 0 has. A list is sharded.
void share(std::optional<io::Problem>& problem, const std::shared_ptr<const Communicator>& ranks) {
  struct {
    int orbitals = 0;
    bool restricted = true;
    bool is_product = true;
  } outline;
  std::array<std::vector<Word>, 2> words;
  if (problem) {
    const Basis& basis = problem->basis;
    outline = {basis.orbitals(), problem->integrals.restricted(), basis.is_product()};
    words[0].assign(basis.alpha().words().begin(), basis.alpha().words().end());
    words[1].assign(basis.beta().words().begin(), basis.beta().words().end());
  }
  ranks->broadcast(std::as_writable_bytes(std::span(&outline, 1)), 0);
  for (std::vector<Word>& strings : words) ranks->broadcast_resized(strings, 0);
  std::vector<Determinant> list;
  ranks->run_together([&] {
    Basis product({outline.orbitals, words[0]}, {outline.orbitals, words[1]});
    if (!problem)
      problem.emplace(io::Problem{
          Integrals(outline.orbitals, outline.restricted ? Orbitals::restricted : Orbitals::unrestricted), product});
    list.assign(problem->basis.list().begin(), problem->basis.list().end());
    problem->basis = product;
  });
  Basis& basis = problem.value().basis;
  if (!outline.is_product) basis = Basis::from_positions(basis.alpha(), basis.beta(), std::move(list), ranks);
  for (const std::span<double> array : problem.value().integrals.storage()) {
    ranks->broadcast(std::as_writable_bytes(array), 0);
  }
}

}  // namespace

io::Problem read_shared_problem(const Job& job, const std::filesystem::path& fcidump, const io::BasisRequest& request,
                                Index max_memory) {
  const Phase phase("read");
  job.console.begin_phase("reading");
  std::optional<io::Problem> problem;
  io::Remarks remarks;
  run_on_first_rank(*job.communicator,
                    [&] { problem.emplace(io::read_problem(fcidump, request, remarks, max_memory)); });
  for (const std::string& warning : remarks.warnings) job.console.warn(warning);
  for (const std::string& note : remarks.notes) job.console.note(note);
  if (job.communicator->size() > 1) share(problem, job.communicator);
  return std::move(problem).value();
}

}  // namespace sbd::program
