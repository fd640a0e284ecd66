#pragma once

#include <string>

#include "sim/model/tensor_map.h"

// Pieces of the kernels that test asynchronous copies.
namespace heddle::sim {

// `tile` and `bar` in shared memory, with %r20 at this thread's word and %p7 true in thread 0.
inline std::string withBarrier(unsigned arrivals) {
  return R"(.shared .align 1024 .b8 tile[4096]; .shared .align 8 .b64 bar;
      mov.u32 %r20, tile; mad.lo.u32 %r20, %t, 4, %r20; setp.eq.u32 %p7, %t, 0;
      @%p7 mbarrier.init.shared.b64 [bar], )" +
         std::to_string(arrivals) + "; bar.sync 0;";
}
inline const char* const kAwaitAndCopyOut = R"(
    wait: mbarrier.try_wait.parity.shared.b64 %p0, [bar], 0; @!%p0 bra wait;
      ld.shared.u32 %r21, [%r20]; st.global.u32 [%out], %r21;)";
inline const char* const kClusterSync = "barrier.cluster.arrive; barrier.cluster.wait;";

// Copies between `tile` and the matrix whose map is at %b.
inline std::string loadTile(const std::string& coordinates) {
  return "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], "
         "[%b, " +
         coordinates + "], [bar];";
}
inline std::string storeTile(const std::string& coordinates) {
  return "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%b, " + coordinates + "], [tile];";
}

inline TensorMap matrixMap(Address base, TensorMap::Swizzle swizzle, uint16_t boxWidth) {
  return {.base = base,
          .strides = {40 * 4},
          .sizes = {40, 10},
          .box = {boxWidth, 8},
          .steps = {1, 1},
          .rank = 2,
          .element = TensorMap::Element::U32,
          .swizzle = swizzle};
}

}  // namespace heddle::sim
