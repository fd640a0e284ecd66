#include "sim/execute/instructions/matrix/skipped_products.h"

#include <algorithm>

#include "sim/execute/instructions/matrix/fragment.h"
#include "sim/execute/warps/grid.h"

namespace heddle::sim {

void skipTensorMath(Grid& grid) {
  using isa::Family;
  const auto isProduct = [](const Uop& uop) {
    return uop.is(Family::MatrixProduct) || uop.is(Family::WarpgroupProduct);
  };
  if (std::ranges::none_of(grid.program().uops, isProduct)) return;
  grid.uopsWithoutProducts = grid.program().uops;
  for (Uop& uop : grid.uopsWithoutProducts) {
    if (!isProduct(uop) || uop.handler == nullptr) continue;
    uop.handler = uop.is(Family::MatrixProduct) ? clearResults : skipWarpgroupProduct;
    uop.groupHandler = nullptr;
  }
  grid.uops = grid.uopsWithoutProducts.data();
}

}  // namespace heddle::sim
