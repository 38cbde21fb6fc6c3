#include <array>
#include <future>
#include <map>

#include "device/buffer.h"
#include "device/gpu/context.h"
#include "device/gpu/gpu_communicator.h"
#include "device/gpu/gpu_small.h"
#include "device/gpu/gpu_vector_kernels.h"
#include "device/tuning.h"
#include "flags/use_cublas.h"
#include "sbd/gpu/cublas_utility.h"

namespace sbd {
namespace {

template <cudaError_t (*Allocate)(void**, std::size_t)>
void* allocate(Index bytes) {
  void* address = nullptr;
  const cudaError_t allocation = Allocate(&address, bytes);
  if (allocation == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // Clears it.
    return nullptr;
  }
  SBD_CHECK_CUDA(allocation);
  return address;
}

void destroy_cublas(cublasHandle_t handle) { SBD_CUBLAS(cublasDestroy)(handle); }

/// Turns a piece of work into a CUDA Graph once it has recurred often enough to repay the capture.
class GraphReplayer final : public Replayer {
 public:
  GraphReplayer(const gpu::Context& context, int plain_runs) : context_(context), plain_runs_(plain_runs) {}

  void run(Index key, const std::function<void()>& work) override {
    Piece& piece = pieces_[key];
    if (piece.runs++ < plain_runs_) return work();
    if (!piece.graph) piece.graph = context_.capture(work);
    SBD_CHECK_CUDA(cudaGraphLaunch(piece.graph.get(), context_.stream()));
  }

 private:
  struct Piece {
    Index runs = 0;
    gpu::Graph graph;
  };
  const gpu::Context& context_;
  int plain_runs_;
  std::map<Index, Piece> pieces_;
};

class GpuDevice final : public Device {
 public:
  explicit GpuDevice(int ordinal) : context_(ordinal) {
    cublasHandle_t handle = nullptr;
    SBD_CHECK_CUBLAS(SBD_CUBLAS(cublasCreate)(&handle));
    cublas_.reset(handle);
    SBD_CHECK_CUBLAS(SBD_CUBLAS(cublasSetStream)(handle, context_.stream()));
    // With a workspace of ours and scalars on the device, cuBLAS neither allocates nor waits, and can be captured.
    workspace_ = Buffer<std::byte>(*this, Index{1} << 25);
    SBD_CHECK_CUBLAS(SBD_CUBLAS(cublasSetWorkspace)(handle, workspace_.data(), workspace_.bytes()));
    SBD_CHECK_CUBLAS(SBD_CUBLAS(cublasSetPointerMode)(handle, CUBLAS_POINTER_MODE_DEVICE));
    zero_and_one_ = upload(*this, std::array{0.0, 1.0});
  }

  [[nodiscard]] std::string name() const override { return context_.properties().name; }
  [[nodiscard]] const gpu::Context* gpu() const override { return &context_; }
  [[nodiscard]] const std::shared_ptr<MemoryPool>& memory() const override { return memory_; }
  [[nodiscard]] const std::shared_ptr<MemoryPool>& pinned_memory() const override { return pinned_; }

  [[nodiscard]] Index free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    SBD_CHECK_CUDA(cudaMemGetInfo(&free, &total));
    return static_cast<Index>(free) + memory_->kept_bytes();
  }

  [[nodiscard]] int memory_id() const override {
    const cudaDeviceProp& gpu = context_.properties();
    return (gpu.pciDomainID * 256 + gpu.pciBusID) * 32 + gpu.pciDeviceID;
  }

  [[nodiscard]] double single_precision_error() const override { return 2.4e-4; }  // Measured. TF32 keeps 11 bits.

  void copy(void* to, const void* from, Index bytes) override {
    if (bytes > 0) SBD_CHECK_CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, context_.stream()));
  }
  void zero(void* to, Index bytes) override {
    if (bytes > 0) SBD_CHECK_CUDA(cudaMemsetAsync(to, 0, bytes, context_.stream()));
  }
  void synchronize() override { context_.synchronize(); }

  void dots(const Vectors& vectors, const double* x, double* products) override {
    if (vectors.length <= tuning::short_vector) return gpu::dots_of_short(context_, vectors, x, products);
    if constexpr (!build::use_cublas) return block_dots(vectors, {x, vectors.length, 1}, products);
    if (vectors.count == 1) {  // GEMV would take up to ten times as long.
      return SBD_CHECK_CUBLAS(
          SBD_CUBLAS(cublasDdot_64)(cublas_.get(), vectors.length, vectors.data, 1, x, 1, products));
    }
    SBD_CHECK_CUBLAS(SBD_CUBLAS(cublasDgemv_64)(cublas_.get(), CUBLAS_OP_T, vectors.length, vectors.count, one(),
                                                vectors.data, vectors.length, x, 1, zero_and_one_.data(), products, 1));
  }

  void combine(const Vectors& vectors, const double* weights, double* x) override {
    if (vectors.length == 0) return;
    // With a single column, GEMV takes three times as long as it should.
    if (!build::use_cublas || vectors.length <= tuning::short_vector || vectors.count <= 1) {
      return gpu::combine(context_, vectors, weights, x);
    }
    SBD_CHECK_CUBLAS(SBD_CUBLAS(cublasDgemv_64)(cublas_.get(), CUBLAS_OP_N, vectors.length, vectors.count, one(),
                                                vectors.data, vectors.length, weights, 1, weights + vectors.count, x,
                                                1));
  }

  void block_dots(const Vectors& vectors, const Vectors& others, double* products) override {
    gpu::dots(context_, vectors, others, products);
  }

  void block_combine(const Gemm<double>& product) override {
    if (product.c.columns > 0) cublas_gemm(std::span(&product, 1), CUDA_R_64F, CUBLAS_COMPUTE_64F);
  }

  void sort(Word* keys, int* values, Index count, int bits) override { gpu::sort(*this, keys, values, count, bits); }
  void accumulate(Index* counts, Index length) override { gpu::accumulate(*this, counts, length); }

  void multiply(std::span<const Gemm<double>> products) override { gemm(products, CUDA_R_64F, CUBLAS_COMPUTE_64F); }
  void multiply(std::span<const Gemm<float>> products) override {
    gemm(products, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
  }

  void mark() override { context_.mark(); }
  void run_beside(const std::function<void()>& transfers) override { context_.run_beside(transfers); }
  [[nodiscard]] std::unique_ptr<Replayer> make_replayer(int plain_runs) override {
    return std::make_unique<GraphReplayer>(context_, plain_runs);
  }
  [[nodiscard]] std::shared_ptr<const Communicator> connect(std::shared_ptr<const Communicator> host) override {
    return gpu_communicator(host, context_);
  }

 private:
  [[nodiscard]] const double* one() const { return zero_and_one_.data() + 1; }

  template <class T>
  void gemm(std::span<const Gemm<T>> products, cudaDataType type, cublasComputeType_t arithmetic) {
    Index work = 0;
    for (const Gemm<T>& product : products) work += product.multiply_adds();
    if (work <= tuning::small_gemm_multiply_adds) return gpu::multiply_small(context_, products);
    cublas_gemm(products, type, arithmetic);
  }

  /// cuBLAS is column-major, so it computes c^T += b^T a^T. Its fastest GEMM kernels want their scalars on the host.
  template <class T>
  void cublas_gemm(std::span<const Gemm<T>> products, cudaDataType type, cublasComputeType_t arithmetic) {
    const T unit = 1;
    SBD_CHECK_CUBLAS(SBD_CUBLAS(cublasSetPointerMode)(cublas_.get(), CUBLAS_POINTER_MODE_HOST));
    for (const auto& [a, b, transpose_b, c, overwrite] : products) {
      const T keep = overwrite ? 0 : 1;
      SBD_CHECK_CUBLAS(
          SBD_CUBLAS(cublasGemmEx_64)(cublas_.get(), transpose_b == Transpose::yes ? CUBLAS_OP_T : CUBLAS_OP_N,
                                      CUBLAS_OP_N, c.columns, c.rows, a.columns, &unit, b.data, type, b.stride, a.data,
                                      type, a.stride, &keep, c.data, type, c.stride, arithmetic, CUBLAS_GEMM_DEFAULT));
    }
    SBD_CHECK_CUBLAS(SBD_CUBLAS(cublasSetPointerMode)(cublas_.get(), CUBLAS_POINTER_MODE_DEVICE));
  }

  gpu::Context context_;
  std::shared_ptr<MemoryPool> memory_ = std::make_shared<MemoryPool>(allocate<cudaMalloc>, cudaFree);
  std::shared_ptr<MemoryPool> pinned_ = std::make_shared<MemoryPool>(allocate<cudaMallocHost>, cudaFreeHost);
  Buffer<std::byte> workspace_;
  Buffer<double> zero_and_one_;
  gpu::Owned<cublasHandle_t, destroy_cublas> cublas_;
};

}  // namespace

std::unique_ptr<Device> make_gpu_device(int ordinal) {
  auto loading = std::async(std::launch::async, gpu::cublas_library);  // While the context starts.
  auto device = std::make_unique<GpuDevice>(ordinal);
  loading.get();
  return device;
}

}  // namespace sbd
