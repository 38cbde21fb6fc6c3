#include "sbd/core/phase.h"

#include <algorithm>

#include "sbd/core/error.h"

#ifdef SBD_HAVE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace sbd {
namespace {

thread_local PhaseTimer* active_timer = nullptr;

#ifdef SBD_HAVE_NVTX
nvtxDomainHandle_t domain() {
  static auto* const handle = nvtxDomainCreateA("fastsbd");
  return handle;
}

void push_range(const char* name) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &attributes);
}

void pop_range() { nvtxDomainRangePop(domain()); }
#else
void push_range(const char* /*name*/) {}
void pop_range() {}
#endif

}  // namespace

PhaseTimer::PhaseTimer(std::function<void()> wait) : wait_(std::move(wait)) { active_timer = this; }
PhaseTimer::~PhaseTimer() { active_timer = nullptr; }
PhaseTimer* PhaseTimer::active() { return active_timer; }

void PhaseTimer::enter(const char* name) {
  const std::string path = open_.empty() ? name : rows_[open_.back().first].path + "/" + name;
  const auto row = static_cast<std::size_t>(std::ranges::find(rows_, path, &Row::path) - rows_.begin());
  if (row == rows_.size()) rows_.push_back({path});
  wait_();
  open_.emplace_back(row, Stopwatch());
}

void PhaseTimer::leave() {
  if (open_.empty()) return;  // The phase began before this timer did.
  try {
    wait_();
  } catch (const BackendError&) {  // NOLINT(bugprone-empty-catch)
    // This runs in a destructor. A device's fault persists, so the next call into it reports the error.
  }
  Row& row = rows_[open_.back().first];
  row.calls += 1;
  row.seconds += open_.back().second.seconds();
  open_.pop_back();
}

Phase::Phase(const char* name) {
  if (active_timer != nullptr) active_timer->enter(name);
  push_range(name);
}

Phase::~Phase() {
  pop_range();
  if (active_timer != nullptr) active_timer->leave();
}

}  // namespace sbd
