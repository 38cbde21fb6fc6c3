// What the JSON files of both programs share.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <span>

#include "sbd/parallel/communicator.h"
#include "sbd/solver/result.h"

namespace sbd::program {

using Json = nlohmann::ordered_json;

Json plan_json(const Plan& plan);
Json timings_json(std::span<const Timing> timings);

/// Collective. Rank 0 writes `document`, with the version and the build flags added.
void write_json(const std::filesystem::path& path, Json document, const Communicator& communicator);

}  // namespace sbd::program
