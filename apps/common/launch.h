// The start and the end of a program, on one rank or many.
#pragma once

#include <cstdint>
#include <memory>

#include "common/console.h"
#include "sbd/parallel/communicator.h"

namespace sbd::program {

enum class ExitStatus : std::uint8_t { success = 0, failure = 1, bad_input = 2, not_converged = 3, out_of_memory = 4 };

/// What a program has to work with.
struct Job {
  int argc;
  char** argv;
  std::shared_ptr<const Communicator> communicator;
  Console& console;
};

/// Runs `program` on every rank, and returns the status for main(). MPI is initialized only if a launcher started
/// several ranks. An exception on any rank ends all of them, with one message.
int launch(const char* name, int argc, char** argv, ExitStatus (*program)(const Job&));

}  // namespace sbd::program
