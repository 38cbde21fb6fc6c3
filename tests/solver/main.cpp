// Runs the suite in one process or, under mpirun, on all ranks together.
#include <cstdlib>
#include <iostream>

#include "solver/harness.h"

#ifdef SBD_HAVE_MPI
#include "sbd/parallel/mpi.h"

namespace {

/// Rank 0 prints the usual report. The other ranks print only their failures.
class FailurePrinter : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& part) override {
    if (part.failed()) std::cerr << "rank " << sbd::test::world()->rank() << ": " << part;
  }
};

int run_on_all_ranks() {
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
  sbd::test::world() = sbd::mpi_communicator(MPI_COMM_WORLD);
  if (sbd::test::world()->rank() != 0) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter);
  }
  const double status = sbd::test::world()->reduced(RUN_ALL_TESTS(), sbd::Reduction::max);
  MPI_Finalize();
  return static_cast<int>(status);
}

}  // namespace
#endif

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
#ifdef SBD_HAVE_MPI
  if (std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr) return run_on_all_ranks();
#endif
  return RUN_ALL_TESTS();
}
