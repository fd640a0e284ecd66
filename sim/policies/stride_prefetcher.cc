#include <vector>

#include "sim/timing/policies.h"

namespace heddle::sim {
namespace {

// Follows each load instruction of each warp. Once that has moved by the same stride twice in a
// row, it fetches `degree` lines of the stream, of which the first is `distance` strides ahead.
// The idea is the reference prediction table of Baer and Chen (1991).
struct Stride : Prefetcher {
  struct Stream {
    uint64_t key = 0;
    uint64_t line = 0;
    uint64_t stride = 0;  // A step backwards wraps around.
  };

  unsigned degree = parameter("degree", 2, 1, 64);
  unsigned distance = parameter("distance", 1, 1, 1024);
  std::vector<Stream> streams = std::vector<Stream>(parameter("entries", 1024, 1, 1 << 20));
  PolicyCounter predictions = counter("predictions");

  void hit(const MemoryAccess& access, Cache& cache) override { missed(access, cache); }

  void missed(const MemoryAccess& access, Cache& cache) override {
    if (!access.hasWarp()) return;
    uint64_t key = 1;
    for (const uint64_t part : {access.sm, access.instruction, access.lineIndex, access.warp})
      key = (key + part) * 0x9e3779b97f4a7c15;
    Stream& stream = streams[(key >> 32) * streams.size() >> 32];
    if (stream.key != key) stream = {key, access.line};
    const uint64_t stride = access.line - stream.line;
    if (stride == 0) return;
    if (stride == stream.stride) {
      ++predictions;
      for (unsigned ahead = distance; ahead < distance + degree; ++ahead)
        cache.prefetch(access.line + ahead * stride, access.sectors);
    }
    stream = {key, access.line, stride};
  }
};

const PolicyRegistration<Prefetcher, Stride> kStride{"stride"};

}  // namespace
}  // namespace heddle::sim
