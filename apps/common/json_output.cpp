#include "common/json_output.h"

#include "sbd/core/build_flags.h"
#include "sbd/io/output_file.h"
#include "sbd/parallel/first_rank.h"

namespace sbd::program {

Json plan_json(const Plan& plan) {
  return {{"backend", plan.backend},
          {"device", plan.device},
          {"engine", plan.engine},
          {"precision", plan.mixed_precision ? "mixed" : "double"},
          {"grid", {{"alpha", plan.grid.alpha}, {"beta", plan.grid.beta}, {"tasks", plan.grid.tasks}}},
          {"transport", plan.transport},
          {"distribution", plan.distribution},
          {"tolerance", plan.tolerance},
          {"sectors", plan.sectors},
          {"search_space", plan.search_space},
          {"lean_vectors", plan.lean_vectors},
          {"panels", plan.panels},
          {"graphs", plan.graphs},
          {"multiply_adds", plan.multiply_adds},
          {"total_bytes", plan.total_bytes()},
          {"vector_bytes", plan.vector_bytes},
          {"panel_bytes", plan.panel_bytes},
          {"table_bytes", plan.table_bytes},
          {"host_bytes", plan.host_bytes},
          {"traffic_bytes", plan.traffic_bytes}};
}

Json timings_json(std::span<const Timing> timings) {
  Json table = Json::array();
  for (const auto& [name, calls, least, most] : timings) {
    table.push_back({{"name", name}, {"calls", calls}, {"min_seconds", least}, {"max_seconds", most}});
  }
  return table;
}

void write_json(const std::filesystem::path& path, Json document, const Communicator& communicator) {
  document["version"] = build::version;
  for (const auto& [name, value] : build::flags) document["build_flags"][std::string(name)] = value;
  run_on_first_rank(communicator, [&] {
    // Warnings quote file names, which need not be UTF-8.
    io::write_text_file(path, document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
  });
}

}  // namespace sbd::program
