#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "device/memory_pool.h"
#include "sbd/core/bits.h"
#include "sbd/parallel/communicator.h"

namespace sbd {

namespace gpu {
class Context;
}

/// Consecutive vectors in one flat buffer.
struct Vectors {
  const double* data;
  Index length;
  int count;
};

/// A row-major matrix.
template <class T>
struct Matrix {
  T* data;
  Index rows;
  Index columns;
  Index stride;
};

enum class Transpose : std::uint8_t { no, yes };

/// c += a b, or c += a b^T.
template <class T>
struct Gemm {
  Matrix<const T> a;
  Matrix<const T> b;
  Transpose transpose_b;
  Matrix<T> c;
  bool overwrite = false;  ///< Take c to be zero.

  [[nodiscard]] Index multiply_adds() const { return c.rows * c.columns * a.columns; }
};

inline constexpr int max_gemms_at_once = 8;

/// Runs pieces of queued work that recur unchanged, replaying them where that is cheaper than queueing them anew.
class Replayer {
 public:
  virtual ~Replayer() = default;

  /// Whenever `key` is the same, `work` must queue the same operations on the same addresses. It may not be called.
  virtual void run(Index /*key*/, const std::function<void()>& work) { work(); }
};

/// Where vectors live and kernels run: the CPU's threads, or one stream of a GPU.
///
/// Operations are queued in order, and may finish later than they return. Pointers are to the device's memory unless
/// stated. One thread at a time uses a Device.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string name() const = 0;

  /// Null on the CPU.
  [[nodiscard]] virtual const gpu::Context* gpu() const = 0;

  [[nodiscard]] virtual const std::shared_ptr<MemoryPool>& memory() const = 0;

  /// Host memory that copy() and kernels read and write in queue order, without waiting.
  [[nodiscard]] virtual const std::shared_ptr<MemoryPool>& pinned_memory() const = 0;

  /// Bytes that could be allocated now, by all the ranks that share this memory together.
  [[nodiscard]] virtual Index free_bytes() const = 0;

  /// Equal for the ranks of a node that share this memory.
  [[nodiscard]] virtual int memory_id() const = 0;

  /// The relative error of multiply() in single precision.
  [[nodiscard]] virtual double single_precision_error() const = 0;

  /// Either side may be host memory.
  virtual void copy(void* to, const void* from, Index bytes) = 0;
  virtual void zero(void* to, Index bytes) = 0;
  virtual void synchronize() = 0;

  /// Overwrites products[j] with vectors[j] . x.
  virtual void dots(const Vectors& vectors, const double* x, double* products) = 0;

  /// x <- sum_j weights[j] vectors[j] + weights[count] x.
  virtual void combine(const Vectors& vectors, const double* weights, double* x) = 0;

  /// The same for blocks: products[k * vectors.count + j] = vectors[j] . others[k].
  virtual void block_dots(const Vectors& vectors, const Vectors& others, double* products) = 0;

  /// For a few long rows of b and c, of any extents. On the CPU, c may be rows of b.
  virtual void block_combine(const Gemm<double>& product) = 0;

  /// Replaces each count by the sum of those up to it.
  virtual void accumulate(Index* counts, Index length) = 0;

  /// Sorts stably by the lowest `bits` of the keys, and moves the values with them.
  virtual void sort(Word* keys, int* values, Index count, int bits) = 0;

  /// Up to max_gemms_at_once, whose results do not overlap. Every extent is a positive multiple of 16.
  virtual void multiply(std::span<const Gemm<double>> products) = 0;
  virtual void multiply(std::span<const Gemm<float>> products) = 0;

  /// run_beside() lets `transfers` overlap the work queued since mark(). Work queued later waits for both.
  virtual void mark() {}
  virtual void run_beside(const std::function<void()>& transfers) { transfers(); }

  /// It records a piece of work once that has run `plain_runs` times.
  [[nodiscard]] virtual std::unique_ptr<Replayer> make_replayer(int /*plain_runs*/) {
    return std::make_unique<Replayer>();
  }

  /// The ranks of `host`, for this device's memory. Collective.
  [[nodiscard]] virtual std::shared_ptr<const Communicator> connect(std::shared_ptr<const Communicator> host) {
    return host;
  }
};

inline constexpr int cpu_ordinal = -1;

/// Makes the GPU of that ordinal the thread's current one, and at its end gives the thread the CUDA context back that
/// it had, or none. All work on a GPU lies within one. For the CPU it does nothing.
class DeviceScope {
 public:
  explicit DeviceScope(int ordinal);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  std::optional<void*> callers_context_;
};

/// Lends the CPU, or the GPU of that ordinal. Devices are kept between loans, with their handles and memory.
std::shared_ptr<Device> borrow_device(int ordinal);

/// The ordinal to borrow for reaching a device's memory.
int ordinal_of(const Device& device);

int gpu_count();

/// Whether this process has paid for starting a GPU.
bool gpu_is_started();

void release_idle_memory();

std::unique_ptr<Device> make_cpu_device();
std::unique_ptr<Device> make_gpu_device(int ordinal);

}  // namespace sbd
