#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/results/run_options.h"

namespace heddle::sim {

class RunRecorder;

struct ExpectationResult {
  bool met = false;
  std::string message;
};

// A manifest, set up on a simulated GPU of its own. Failures are InputErrors that name the place.
class Workload {
 public:
  // Does all that can be refused before the first launch. Each override is "NAME=VALUE", for one
  // of the manifest's params. The recorder must outlive this. With a `saveFolder`, buffers are
  // saved under it and not beside the manifest.
  Workload(const std::string& manifestPath, const std::vector<std::string>& overrides,
           const RunOptions& options, RunRecorder& recorder, const std::string& saveFolder = "");
  ~Workload();

  // Runs the launches in order, and saves the buffers that ask for it. Throws KernelFault. If
  // --stop-after leaves launches out, nothing is saved and there are no expectations to check.
  void run();

  // One for each entry of `expect`. With --skip-tensor-math nothing is checked or saved, and each
  // of those that the manifest asks for counts as an expectation that is not met.
  std::vector<ExpectationResult> checkExpectations() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle::sim
