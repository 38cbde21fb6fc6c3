// The options as text. A row here is all that an option needs to get its flag, its Python keyword and its checks.
#pragma once

#include <array>
#include <limits>
#include <string_view>
#include <utility>

#include "sbd/solver/options.h"

namespace sbd {

enum class OptionGroup : std::uint8_t { states, start, method, limits, resources, output };

/// How a value is written where its type leaves a choice. A switch is otherwise "on" or "off" in a program.
enum class Spelling : std::uint8_t {
  usual,
  bytes,     ///< A program takes a unit, and Python a float.
  presence,  ///< A program's flag takes no value.
  number     ///< A program takes 0 or 1.
};

struct OptionInfo {
  std::string_view name;  ///< In Python, and after two hyphens in a program.
  OptionGroup group;
  std::string_view help;
  double least = 0;
  double most = std::numeric_limits<double>::infinity();
  Spelling spelling = Spelling::usual;
  std::string_view flags{};  ///< A program's, where it keeps to SBD's names instead.
};

/// Calls visit(member, info) for each option of `options`, which may be const.
template <class AnyOptions, class Visitor>
void for_each_option(AnyOptions& options, Visitor visit) {
  using enum OptionGroup;
  constexpr double finite = std::numeric_limits<double>::max();
  constexpr double infinite = std::numeric_limits<double>::infinity();
  const auto row = [&](auto& member, const OptionInfo& info) { visit(member, info); };

  row(options.tolerance, {"tolerance", states, "Largest residual norm of a converged state", 0, finite});
  row(options.roots, {"roots", states, "Number of lowest states", 1, max_roots});
  row(options.spin_square, {"spin_square", states, "Seek states with this S(S+1)", 0, max_orbitals * max_orbitals});
  row(options.pt2, {"pt2", states, "Add the second-order energy and the variance", 0, 1, Spelling::presence});
  row(options.pt2_error,
      {"pt2_error", states, "The standard error that sampling may leave in PT2; 0 is exact", 0, finite});
  row(options.sector, {"sector", start, "Search all symmetry sectors, or keep to that of the start"});

  row(options.backend, {"backend", method, "Where to solve"});
  row(options.engine, {"engine", method, "How to multiply by H"});
  row(options.precision, {"precision", method, "Of the products; results are checked in double precision"});
  row(options.symmetry, {"symmetry", method, "Use point-group and spin-flip symmetry"});
  row(options.dense_shortcut, {"dense_shortcut", method, "Give small sectors a more thorough search"});
  row(options.search_space, {"search_space", method, "Most Davidson vectors; 0 leaves it to the plan", 0, 1000});
  row(options.seed, {"seed", method, "Of the random part of start vectors, and of samples", -infinite});
  row(options.timings, {"timings", method, "Time each phase, which slows a GPU down", 0, 1, Spelling::presence});

  row(options.max_products, {"max_products", limits, "A budget of products with H; 0 is none"});
  row(options.max_seconds, {"max_seconds", limits, "A budget of seconds", 0, infinite, Spelling::usual, "--max_time"});

  row(options.max_memory,
      {"max_memory", resources, "Bytes per rank, of GPU and host; 0 is what is free", 0, 5e18, Spelling::bytes});
  row(options.device, {"device", resources, "The number of the GPU; by default, the rank's on its node"});
  row(options.grid.alpha, {"adet_comm_size", resources, "Ranks that split the alpha strings or the list", 0, infinite,
                           Spelling::usual, "--adet_comm_size,--b_comm_size"});
  row(options.grid.beta, {"bdet_comm_size", resources, "Ranks that split the beta strings"});
  row(options.grid.tasks, {"task_comm_size", resources, "Ranks that share the work on one block", 0, infinite,
                           Spelling::usual, "--task_comm_size,--t_comm_size"});
  row(options.shared_memory, {"shared_memory", resources, "CPU ranks on one node share their panels"});

  row(options.density_matrices,
      {"rdms", output, "Compute the one- and two-particle density matrices", 0, 1, Spelling::number, "--rdm"});
}

template <class Enum, std::size_t Count>
using Choices = std::array<std::pair<std::string_view, Enum>, Count>;

/// The names of an option's values. The argument gives only the type.
constexpr Choices<Backend, 3> choices_of(Backend /*any*/) {
  return {{{"auto", Backend::automatic}, {"cpu", Backend::cpu}, {"gpu", Backend::gpu}}};
}
constexpr Choices<Engine, 3> choices_of(Engine /*any*/) {
  return {{{"auto", Engine::automatic}, {"factored", Engine::factored}, {"direct", Engine::direct}}};
}
constexpr Choices<Precision, 2> choices_of(Precision /*any*/) {
  return {{{"mixed", Precision::mixed}, {"double", Precision::fp64}}};
}
constexpr Choices<SectorChoice, 2> choices_of(SectorChoice /*any*/) {
  return {{{"lowest", SectorChoice::lowest}, {"start", SectorChoice::start}}};
}

}  // namespace sbd
