#include "sim/cuda/host/api_error.h"

#include <fmt/core.h>

#include <cstdio>
#include <mutex>
#include <unordered_set>

#include "sim/cuda/environment.h"
#include "sim/cuda/host/error_names.h"
#include "sim/cuda/host/failed_calls.h"
#include "sim/io/environment.h"
#include "sim/results/incidents.h"

namespace heddle::sim::cuda {
namespace {

// A set of messages that any thread may add to.
class Messages {
 public:
  // Whether it is new.
  bool add(const std::string& message) {
    const std::lock_guard lock(mutex_);
    return messages_.insert(message).second;
  }
  bool has(const std::string& message) {
    const std::lock_guard lock(mutex_);
    return messages_.contains(message);
  }

 private:
  std::mutex mutex_;
  std::unordered_set<std::string> messages_;
};

// Never destroyed: the program's own static destructors may still make calls.
Messages& logged() {
  static auto& messages = *new Messages;
  return messages;
}

// Taken as the library loads, since the program may go on to clear its environment.
const std::string& incidentLog = *new std::string(environmentValue(kIncidentsVariable));

void logOnce(Incident kind, const std::string& message) {
  if (logged().add(message)) logIncident(incidentLog, kind, message);
}

}  // namespace

void fail(cudaError_t code, std::string reason) { throw ApiError{code, std::move(reason)}; }

void sayOnce(const std::string& message) {
  static auto& said = *new Messages;
  if (!said.add(message)) return;
  std::fprintf(stderr, "heddle: %s%s", message.c_str(), message.ends_with('\n') ? "" : "\n");
}

void noteRefusal(const std::string& reason) {
  sayOnce(reason);
  logOnce(Incident::RefusedCode, reason);
}

void refuse(cudaError_t code, const std::string& reason) {
  noteRefusal(reason);
  fail(code, reason);
}

void noteFailedCall(cudaError_t code, const std::string& reason) {
  if (!reason.empty()) sayOnce(reason);
  // Refused code has been logged already.
  if (!isAboutTheCall(code) || logged().has(reason)) return;
  const std::string_view call = currentApiFunction();
  if (!leavesWorkUndone(call, code)) return;
  // The driver has fewer codes than the runtime, and turns the others into its own later.
  const ErrorName* error = call.starts_with("cuda") ? runtimeError(code) : driverError(code);
  logOnce(Incident::RefusedCall,
          fmt::format("{} failed{}{}", call,
                      error != nullptr ? std::string(" with ") + error->name : "",
                      reason.empty() ? "" : ": " + reason));
}

void noteSubstitutePtx(const std::string& message) { logOnce(Incident::SubstitutePtx, message); }

}  // namespace heddle::sim::cuda
