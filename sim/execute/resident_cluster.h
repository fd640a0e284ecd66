#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/execute/warps/block.h"

namespace heddle::sim {

// The storage of a cluster that runs without timing. It serves one cluster after another, of any
// launch.
class ResidentCluster {
 public:
  // `counts` has an entry for each of the program's PTX blocks.
  void start(Grid& grid, uint64_t index, Processor& processor, ExecutionCount* counts) {
    cluster.blocks.resize(grid.blocksPerCluster);
    for (unsigned rank = 0; rank < grid.blocksPerCluster; ++rank) {
      if (rank == blocks_.size()) blocks_.push_back(std::make_unique<Block>());
      cluster.blocks[rank] = blocks_[rank].get();
    }
    cluster.start(grid, index);
    for (unsigned rank = 0; rank < grid.blocksPerCluster; ++rank) {
      blocks_[rank]->start(cluster, rank, processor, counts);
      blocks_[rank]->smIndex = (index * grid.blocksPerCluster + rank) % grid.config().sm.count;
    }
  }

  Cluster cluster;

 private:
  std::vector<std::unique_ptr<Block>> blocks_;
};

}  // namespace heddle::sim
