#include "fastsbd/json_report.h"

#include <algorithm>
#include <array>

#include "common/json_output.h"

namespace sbd::program {
namespace {

/// By Stop.
constexpr std::array stop_names = {"converged", "stalled", "product_limit", "time_limit", "signal", "memory_limit"};

template <class Value>
Json per_spin(const Value& alpha, const Value& beta) {
  return {{"alpha", alpha}, {"beta", beta}};
}

Json problem_json(const Job& job, const Basis& basis, const Plan& plan) {
  return {{"backend", plan.backend},
          {"basis", basis.is_product() ? "product" : "list"},
          {"determinants", basis.size()},
          {"orbitals", basis.orbitals()},
          {"electrons", per_spin(basis.alpha().electrons(), basis.beta().electrons())},
          {"strings", per_spin(basis.alpha().size(), basis.beta().size())},
          {"plan", plan_json(plan)},
          {"warnings", job.console.warnings()}};
}

/// Appends to the array over the states, whose first number also stands alone.
void add_of_state(Json& object, const char* of_lowest, const char* of_all, double value) {
  if (!object.contains(of_lowest)) object[of_lowest] = value;
  object[of_all].push_back(value);
}

void add_pt2(Json& object, const Pt2& pt2) {
  add_of_state(object, "pt2", "root_pt2", pt2.correction);
  add_of_state(object, "pt2_error", "root_pt2_errors", pt2.error);
  add_of_state(object, "variance", "root_variances", pt2.variance);
  add_of_state(object, "variance_error", "root_variance_errors", pt2.variance_error);
}

void add_growth(Json& document, const Grown& grown) {
  for (const auto [energy, uncertainty] : grown.extrapolations) {
    add_of_state(document, "extrapolated_energy", "root_extrapolated_energies", energy);
    add_of_state(document, "extrapolation_error", "root_extrapolation_errors", uncertainty);
  }
  for (const Round& round : grown.rounds) {
    Json row = {{"determinants", round.determinants},
                {"seconds", round.seconds},
                {"multiply_adds", round.counters.multiply_adds},
                {"peak_bytes", round.counters.peak_bytes}};
    for (const double energy : round.energies) add_of_state(row, "energy", "energies", energy);
    for (const Pt2& pt2 : round.pt2) add_pt2(row, pt2);
    document["rounds"].push_back(std::move(row));
  }
}

/// Collective. Each counter as an array over the ranks.
Json counters_json(const Counters& counters, const Communicator& communicator) {
  const auto gather = [&]<class Number>(Number own) {
    std::vector<double> all(communicator.size());
    all[communicator.rank()] = static_cast<double>(own);
    communicator.allreduce(all, Reduction::sum);
    return std::vector<Number>(all.begin(), all.end());
  };
  return {{"peak_bytes", gather(counters.peak_bytes)},
          {"sent_bytes", gather(counters.sent_bytes)},
          {"multiply_adds", gather(counters.multiply_adds)}};
}

}  // namespace

void write_result_json(const Job& job, const std::string& path, const Basis& basis, const Grown& result,
                       const ProgramSeconds& seconds) {
  Json document = {{"energy", result.energy()},
                   {"converged", result.converged()},
                   {"stop", stop_names.at(static_cast<std::size_t>(result.stop))},
                   {"spin_target_met", result.spin_target_met},
                   {"products", result.products}};
  for (const State& state : result.states) {
    document["energies"].push_back(state.energy);
    document["residuals"].push_back(state.residual);
    document["spin_squares"].push_back(state.spin_square ? Json(*state.spin_square) : Json());
    document["sectors"].push_back(state.sector);
    document["root_occupancies"].push_back(per_spin(state.occupancies[0], state.occupancies[1]));
    if (state.pt2) add_pt2(document, *state.pt2);
  }
  add_growth(document, result);
  document["occupancies"] = Json(document["root_occupancies"].front());
  document.update(problem_json(job, basis, result.plan));

  const Json counters = counters_json(result.counters, *job.communicator);
  document["ranks"] = job.communicator->size();
  document["peak_bytes"] = std::ranges::max(counters["peak_bytes"].get<std::vector<Index>>());
  document["counters"] = counters;
  document["seconds"] = {{"read", seconds.read},          {"setup", result.setup_seconds},
                         {"solve", result.solve_seconds}, {"observables", result.observables_seconds},
                         {"write", seconds.write},        {"total", seconds.total}};
  if (result.pt2_seconds > 0) document["seconds"]["pt2"] = result.pt2_seconds;
  document["timings"] = timings_json(result.timings);
  write_json(path, std::move(document), *job.communicator);
}

void write_plan_json(const Job& job, const std::string& path, const Basis& basis, const Plan& plan) {
  write_json(path, problem_json(job, basis, plan), *job.communicator);
}

}  // namespace sbd::program
