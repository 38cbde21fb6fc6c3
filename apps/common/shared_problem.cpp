#include "common/shared_problem.h"

#include <optional>

#include "sbd/basis/subset.h"
#include "sbd/core/phase.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::program {
namespace {

/// A problem without the values of its integrals, in arrays that can be sent.
struct Outline {
  struct {
    int orbitals = 0;
    bool restricted = true;
  } integrals;
  std::vector<Word> alpha;
  std::vector<Word> beta;
  std::vector<Index> list;  ///< Positions in the product of the strings; empty for that product itself.
};

Outline outline_of(const io::Problem& problem) {
  const Basis& basis = problem.basis;
  Outline outline{{basis.orbitals(), problem.integrals.restricted()},
                  {basis.alpha().words().begin(), basis.alpha().words().end()},
                  {basis.beta().words().begin(), basis.beta().words().end()},
                  std::vector<Index>(basis.is_product() ? 0 : basis.size())};
  for (Index i = 0; i < std::ssize(outline.list); ++i) {
    outline.list[i] = basis[i].alpha * basis.beta().size() + basis[i].beta;
  }
  return outline;
}

io::Problem empty_problem(const Outline& outline) {
  const auto [orbitals, restricted] = outline.integrals;
  const Basis product({orbitals, outline.alpha}, {orbitals, outline.beta});
  return {Integrals(orbitals, restricted ? Orbitals::restricted : Orbitals::unrestricted),
          outline.list.empty() ? product : subset(product, outline.list)};
}

/// Gives the other ranks the problem that rank 0 has.
void broadcast(std::optional<io::Problem>& problem, const Communicator& communicator) {
  Outline outline = problem ? outline_of(*problem) : Outline{};
  communicator.broadcast(std::as_writable_bytes(std::span(&outline.integrals, 1)), 0);
  communicator.broadcast_resized(outline.alpha, 0);
  communicator.broadcast_resized(outline.beta, 0);
  communicator.broadcast_resized(outline.list, 0);
  communicator.run_together([&] {
    if (!problem) problem.emplace(empty_problem(outline));
  });
  for (const std::span<double> array : problem.value().integrals.storage()) {
    communicator.broadcast(std::as_writable_bytes(array), 0);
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
  if (job.communicator->size() > 1) broadcast(problem, *job.communicator);
  return std::move(problem).value();
}

}  // namespace sbd::program
