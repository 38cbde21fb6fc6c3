#include "sbd/parallel/mpi.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "sbd/core/error.h"

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#define SBD_CHECK_MPI(call) check_mpi((call), #call, __FILE__, __LINE__)

namespace sbd {
namespace {

void check_mpi(int status, const char* call, const char* file, int line) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw BackendError(fmt::format("{} failed at {}:{}: {}", call, file, line, text.data()));
}

/// MPI counts are 32-bit, so long arrays go in pieces: visit(pointer, count).
template <class T, class Visitor>
void for_each_piece(std::span<T> data, Visitor visit) {
  constexpr std::size_t most = (std::size_t{1} << 30) / sizeof(T);
  for (std::size_t first = 0; first < data.size(); first += most) {
    visit(data.data() + first, static_cast<int>(std::min(most, data.size() - first)));
  }
}

class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(MPI_Comm owned) : handle_(owned) {
    SBD_CHECK_MPI(MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN));
    SBD_CHECK_MPI(MPI_Comm_rank(handle_, &rank_));
    SBD_CHECK_MPI(MPI_Comm_size(handle_, &size_));
  }
  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;
  ~MpiCommunicator() override {
    int finalized = 0;  // A result may outlive MPI.
    MPI_Finalized(&finalized);
    if (finalized == 0) MPI_Comm_free(&handle_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] std::string name() const override { return size_ == 1 ? "none" : "MPI"; }

  [[nodiscard]] bool takes_gpu_memory() const override {
#ifdef MPIX_CUDA_AWARE_SUPPORT
    return MPIX_Query_cuda_support() == 1;
#else
    return false;
#endif
  }

  [[nodiscard]] std::shared_ptr<const Communicator> split(int color) const override {
    MPI_Comm part = MPI_COMM_NULL;
    SBD_CHECK_MPI(MPI_Comm_split(handle_, color, rank_, &part));
    return std::make_shared<MpiCommunicator>(part);
  }

  [[nodiscard]] std::shared_ptr<const Communicator> split_by_node() const override {
    MPI_Comm part = MPI_COMM_NULL;
    SBD_CHECK_MPI(MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part));
    return std::make_shared<MpiCommunicator>(part);
  }

  void allreduce(std::span<double> values, Reduction reduction) const override {
    if (size_ == 1) return;
    const std::array operations = {MPI_SUM, MPI_MIN, MPI_MAX};
    MPI_Op operation = operations[static_cast<std::size_t>(reduction)];
    for_each_piece(values, [&](double* piece, int count) {
      SBD_CHECK_MPI(MPI_Allreduce(MPI_IN_PLACE, piece, count, MPI_DOUBLE, operation, handle_));
    });
  }

  void broadcast(std::span<std::byte> bytes, int root) const override {
    for_each_piece(
        bytes, [&](std::byte* piece, int count) { SBD_CHECK_MPI(MPI_Bcast(piece, count, MPI_BYTE, root, handle_)); });
  }

  void exchange(std::span<const Message> messages) const override {
    std::vector<MPI_Request> requests;
    for (const Message& message : messages) {
      for_each_piece(message.receive, [&](std::byte* piece, int count) {
        SBD_CHECK_MPI(MPI_Irecv(piece, count, MPI_BYTE, message.peer, 0, handle_, &requests.emplace_back()));
      });
      for_each_piece(message.send, [&](const std::byte* piece, int count) {
        SBD_CHECK_MPI(MPI_Isend(piece, count, MPI_BYTE, message.peer, 0, handle_, &requests.emplace_back()));
      });
    }
    SBD_CHECK_MPI(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
  }

 private:
  MPI_Comm handle_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace

std::shared_ptr<const Communicator> mpi_communicator(MPI_Comm communicator) {
  int initialized = 0;
  SBD_CHECK_MPI(MPI_Initialized(&initialized));
  if (initialized == 0) throw InputError("MPI must be initialized before a communicator is made");
  MPI_Comm duplicate = MPI_COMM_NULL;
  SBD_CHECK_MPI(MPI_Comm_dup(communicator, &duplicate));
  return std::make_shared<MpiCommunicator>(duplicate);
}

}  // namespace sbd
