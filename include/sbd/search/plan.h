#pragma once

#include <string>

#include "sbd/core/types.h"
#include "sbd/parallel/grid.h"

namespace sbd {

/// How a solve runs. Bytes and work are those of the busiest rank.
struct Plan {
  std::string backend;  ///< "cpu" or "gpu".
  std::string device;   ///< The GPU's name, or the thread count and instruction set.
  std::string engine;
  std::string transport;     ///< What moves data between ranks.
  std::string distribution;  ///< How the task axis deals out work: "contiguous" or "cyclic".
  Grid grid;
  int sectors = 1;
  int search_space = 0;
  int panels = 1;  ///< Steps in which a product streams through the buffers.
  bool mixed_precision = false;
  bool lean_vectors = false;   ///< Whether Davidson's vectors have 32 and 16 bits, for want of memory.
  bool parks_on_host = false;  ///< Whether the states of one sector then wait in host memory for the others.
  bool graphs = false;         ///< Whether Davidson's steps become CUDA Graphs once they recur.
  Index vector_bytes = 0;      ///< Davidson's basis and images, the diagonal, and the states found.
  Index panel_bytes = 0;
  Index table_bytes = 0;
  Index traffic_bytes = 0;   ///< Sent per FP64 product.
  double multiply_adds = 0;  ///< Per product, estimated from a sample of the strings.
  Index host_bytes = 0;      ///< The integrals, the basis and the screens, which stay on the host with any back end.
  double tolerance = 0;      ///< That of the options, or less if the elements of H are far smaller than a molecule's.

  [[nodiscard]] Index total_bytes() const { return vector_bytes + panel_bytes + table_bytes + host_bytes; }
};

/// What this rank did, for checking a plan against a run.
struct Counters {
  Index peak_bytes = 0;      ///< Of the back end's memory.
  Index sent_bytes = 0;      ///< To other ranks, in products.
  double multiply_adds = 0;  ///< In products, without those on padding.
};

}  // namespace sbd
