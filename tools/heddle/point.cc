#include <fmt/core.h>

#include "isa/error.h"
#include "tools/experiments/run/attempt.h"
#include "tools/heddle/commands.h"

namespace heddle::cli {
namespace {

using namespace experiments;

class RunPoint : public Command {
 public:
  void declare(Options& options) override {
    options.value("ID", id_, "The point's hash").required();
    options.value("--store", store_, "Where it was prepared; heddle-results by default")
        .shownAs("FOLDER");
    options.value("--threads", threads_, "Host threads; 1 by default").between(1, 1024);
  }

  int run() override {
    const Store store(store_);
    if (readResult(store, id_)) return kSuccess;
    store.create();
    std::string killed;
    try {
      ProcessPool pool;
      startAttempt(pool, store, id_, threads_, [&](const std::string& why) { killed = why; });
      pool.waitForAll();
    } catch (const Interruption& interruption) {
      interruption.obey();
    }
    if (readResult(store, id_)) return kSuccess;
    throw InputError(killed.empty() ? readFailure(store, id_).value_or(Outcome()).failure : killed);
  }

 private:
  std::string id_;
  std::string store_ = kDefaultStore;
  uint64_t threads_ = 1;
};

const Registration<RunPoint> kPoint{
    "point", "Run one point that a suite or sweep prepared, as Slurm jobs do"};

}  // namespace
}  // namespace heddle::cli
