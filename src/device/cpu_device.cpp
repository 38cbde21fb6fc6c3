#include <cblas.h>
#include <fmt/core.h>
#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <limits>
#include <numeric>
#include <vector>

#include "core/grouped.h"
#include "core/simd.h"
#include "device/device.h"
#include "device/tuning.h"

namespace sbd {
namespace {

constexpr Index chunk_length = 2048;  // 16 kB of one vector stay in the L1 cache while the others stream past.

constexpr Index block_length = 256;  // So much of a few hundred vectors stays in the L2 cache.

/// The stride of long vectors may exceed BLAS's integers.
std::vector<double> packed(const Matrix<const double>& matrix) {
  std::vector<double> rows;
  rows.reserve(matrix.rows * matrix.columns);
  for (Index j = 0; j < matrix.rows; ++j)
    rows.insert(rows.end(), matrix.data + j * matrix.stride, matrix.data + j * matrix.stride + matrix.columns);
  return rows;
}

void* allocate(Index bytes) {
  constexpr Index huge_page = Index{1} << 21;
  if (bytes < 4 * huge_page) return std::aligned_alloc(64, bytes);
  void* address = std::aligned_alloc(huge_page, round_up(bytes, huge_page));
  if (address != nullptr) madvise(address, bytes, MADV_HUGEPAGE);  // Rows are visited at random, which strains the TLB.
  return address;
}

/// Calls visit(first, count) for chunks of [0, length), always dealt to threads alike, so that pages stay local.
template <class Visitor>
void for_each_chunk(Index length, Index chunk, Visitor visit) {
#pragma omp parallel for schedule(static) if (length > 8 * chunk)
  for (Index first = 0; first < length; first += chunk) visit(first, std::min(chunk, length - first));
}

/// OpenBLAS's own threads would fight OpenMP's for the cores, so each OpenMP thread makes a serial call.
class SerialBlas {
 public:
  SerialBlas() {
    if (threads_ > 1) openblas_set_num_threads(1);
  }
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas() {
    if (threads_ > 1) openblas_set_num_threads(threads_);
  }

 private:
  int threads_ = openblas_get_parallel() == OPENBLAS_THREAD ? openblas_get_num_threads() : 1;
};

template <class T, class Routine>
void multiply_in_row_blocks(Routine gemm, std::span<const Gemm<T>> products) {
  if (products.empty()) return;
  const SerialBlas serial;
  const Index threads = omp_get_max_threads();
  const Index blocks = threads / std::gcd(threads, std::ssize(products));  // Per product: a whole number per thread.
  const auto narrow = [](Index value) { return static_cast<blasint>(value); };
#pragma omp parallel for schedule(dynamic)
  for (Index task = 0; task < blocks * std::ssize(products); ++task) {
    const auto& [a, b, transpose_b, c, overwrite] = products[task / blocks];
    const Index height = round_up(ceil_div(c.rows, blocks), 8);
    const Index first = task % blocks * height;
    if (first >= c.rows) continue;
    gemm(CblasRowMajor, CblasNoTrans, transpose_b == Transpose::yes ? CblasTrans : CblasNoTrans,
         narrow(std::min(height, c.rows - first)), narrow(c.columns), narrow(a.columns), T{1},
         a.data + first * a.stride, narrow(a.stride), b.data, narrow(b.stride), overwrite ? T{0} : T{1},
         c.data + first * c.stride, narrow(c.stride));
  }
}

/// The number after `label` in a file, or infinity if there is none.
double number_in(const char* path, const std::string& label) {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) {
  }
  double number = 0;
  return file >> number ? number : std::numeric_limits<double>::infinity();
}

class CpuDevice final : public Device {
 public:
  [[nodiscard]] std::string name() const override {
    const int threads = omp_get_max_threads();
    return fmt::format("{} thread{}, {}-bit SIMD", threads, threads == 1 ? "" : "s", 8 * simd::register_bytes());
  }
  [[nodiscard]] const gpu::Context* gpu() const override { return nullptr; }
  [[nodiscard]] const std::shared_ptr<MemoryPool>& memory() const override { return memory_; }
  [[nodiscard]] const std::shared_ptr<MemoryPool>& pinned_memory() const override { return memory_; }
  [[nodiscard]] int memory_id() const override { return 0; }
  [[nodiscard]] double single_precision_error() const override { return 2e-7; }

  [[nodiscard]] Index free_bytes() const override {
    const double machine = 1024 * number_in("/proc/meminfo", "MemAvailable:");
    const double container = number_in("/sys/fs/cgroup/memory.max", "");
    return static_cast<Index>(std::min({machine + static_cast<double>(memory_->kept_bytes()), container, 1e18}));
  }

  void copy(void* to, const void* from, Index bytes) override {
    for_each_chunk(bytes, 8 * chunk_length, [=](Index first, Index count) {
      std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first, count);
    });
  }

  void zero(void* to, Index bytes) override {
    for_each_chunk(bytes, 8 * chunk_length,
                   [=](Index first, Index count) { std::memset(static_cast<char*>(to) + first, 0, count); });
  }

  void synchronize() override {}

  void dots(const Vectors& vectors, const double* x, double* products) override {
    const Index stride = round_up(vectors.count, 16);  // Threads keep to their own cache lines.
    partial_sums_.assign(omp_get_max_threads() * stride, 0);
    for_each_chunk(vectors.length, chunk_length, [&](Index first, Index count) {
      double* sums = &partial_sums_[omp_get_thread_num() * stride];
      simd::dispatch([&](auto /*width*/) {
        for (int j = 0; j < vectors.count; ++j) {
          const double* vector = vectors.data + j * vectors.length;
          double sum = 0;
#pragma omp simd reduction(+ : sum)
          for (Index i = first; i < first + count; ++i) sum += vector[i] * x[i];
          sums[j] += sum;
        }
      });
    });
    for (int j = 0; j < vectors.count; ++j) {
      products[j] = 0;
      for (Index k = j; k < std::ssize(partial_sums_); k += stride) products[j] += partial_sums_[k];
    }
  }

  void combine(const Vectors& vectors, const double* weights, double* x) override {
    for_each_chunk(vectors.length, chunk_length, [&](Index first, Index count) {
      simd::dispatch([&](auto /*width*/) {
        const double scale = weights[vectors.count];
        for (Index i = first; i < first + count; ++i) x[i] *= scale;
        for (int j = 0; j < vectors.count; ++j) {
          const double* vector = vectors.data + j * vectors.length;
          const double weight = weights[j];
          for (Index i = first; i < first + count; ++i) x[i] += weight * vector[i];
        }
      });
    });
  }

  void block_dots(const Vectors& vectors, const Vectors& others, double* products) override {
    const SerialBlas serial;
    const Index size = Index{vectors.count} * others.count;
    partial_sums_.assign(omp_get_max_threads() * size, 0);
    for_each_chunk(vectors.length, block_length, [&](Index first, Index count) {
      const std::vector<double> left = packed({vectors.data + first, vectors.count, count, vectors.length});
      const std::vector<double> right = packed({others.data + first, others.count, count, others.length});
      const auto length = static_cast<blasint>(count);
      cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, others.count, vectors.count, length, 1, right.data(), length,
                  left.data(), length, 1, &partial_sums_[omp_get_thread_num() * size], vectors.count);
    });
    std::fill_n(products, size, 0);
    for (Index k = 0; k < std::ssize(partial_sums_); ++k) products[k % size] += partial_sums_[k];
  }

  void block_combine(const Gemm<double>& product) override {
    const SerialBlas serial;
    for_each_chunk(product.c.columns, block_length, [&](Index first, Index count) {
      const auto& [a, b, transpose_b, c, overwrite] = product;
      const std::vector<double> sources = packed({b.data + first, b.rows, count, b.stride});
      std::vector<double> sums(c.rows * count);
      const auto length = static_cast<blasint>(count);
      cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, static_cast<blasint>(c.rows), length,
                  static_cast<blasint>(b.rows), 1, a.data, static_cast<blasint>(a.stride), sources.data(), length, 0,
                  sums.data(), length);
      for (Index j = 0; j < c.rows; ++j) {
        double* out = c.data + j * c.stride + first;
        for (Index i = 0; i < count; ++i) out[i] = sums[j * count + i] + (overwrite ? 0 : out[i]);
      }
    });
  }

  void accumulate(Index* counts, Index length) override { std::partial_sum(counts, counts + length, counts); }

  void sort(Word* keys, int* values, Index count, int bits) override {
    const Index parts = std::clamp<Index>(count / tuning::determinants_per_thread, 1, omp_get_max_threads());
    const int most_bits = std::clamp(bits_for(count / parts) - 2, 4, 13);
    for (int done = 0; done < bits;) {
      const auto digit = static_cast<int>(ceil_div(bits - done, ceil_div(bits - done, most_bits)));
      const auto sorted = group_by_key<std::pair<Word, int>>(Index{1} << digit, parts, [&](Index part, auto emit) {
        for (Index i = count * part / parts; i < count * (part + 1) / parts; ++i) {
          emit(static_cast<Index>(keys[i] >> done) & ((1 << digit) - 1), std::pair(keys[i], values[i]));
        }
      });
#pragma omp parallel for if (parts > 1)
      for (Index i = 0; i < count; ++i) std::tie(keys[i], values[i]) = sorted.values[i];
      done += digit;
    }
  }

  void multiply(std::span<const Gemm<double>> products) override { multiply_in_row_blocks(cblas_dgemm, products); }
  void multiply(std::span<const Gemm<float>> products) override { multiply_in_row_blocks(cblas_sgemm, products); }

 private:
  std::shared_ptr<MemoryPool> memory_ = std::make_shared<MemoryPool>(allocate, std::free);
  std::vector<double> partial_sums_;
};

}  // namespace

std::unique_ptr<Device> make_cpu_device() { return std::make_unique<CpuDevice>(); }

}  // namespace sbd
