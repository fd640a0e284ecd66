#pragma once

#include <string>

namespace heddle::experiments {

inline constexpr const char* kDefaultStore = "heddle-results";

// The folder in which suites and sweeps keep their work, each piece under its hash. A piece appears
// by one rename when it is whole, so any number of processes and hosts can share a store unlocked.
class Store {
 public:
  // Refuses a folder that holds something else, or a newer format. Changes nothing.
  explicit Store(const std::string& folder);

  // Makes the folder if need be, and throws unless it can be written.
  void create() const;

  const std::string& folder() const { return folder_; }
  // This folder says what to run, and holds the attempts that are under way.
  std::string point(const std::string& id) const { return folder_ + "/points/" + id; }
  // This one holds the attempt that passed.
  std::string result(const std::string& id) const { return folder_ + "/results/" + id; }
  // This one holds the latest attempt that failed.
  std::string failure(const std::string& id) const { return folder_ + "/failures/" + id; }
  std::string program(const std::string& id) const { return folder_ + "/programs/" + id; }
  std::string slurmBatches() const { return folder_ + "/slurm"; }

  // Gives a finished folder its place, unless another process's got there first.
  static void publish(const std::string& folder, const std::string& place);
  static void discard(const std::string& folder);

 private:
  std::string marker() const { return folder_ + "/store.yaml"; }

  std::string folder_;
};

}  // namespace heddle::experiments
