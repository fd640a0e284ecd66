#pragma once

#include "isa/type.h"
#include "sim/execute/warps/use.h"
#include "sim/model/uop.h"

// A warp's access to memory, as the instructions that make it describe it to those that watch it.
namespace heddle::sim {

using isa::StateSpace;
struct Block;

// Where a range of simulated memory is.
struct Place {
  StateSpace space = StateSpace::Generic;  // Global, Shared, Local, Const or Param
  std::byte* host = nullptr;               // null for local memory, which is word by word
  uint64_t address = 0;                    // physical for global memory, else within its space
  Block* owner = nullptr;                  // of shared memory
  std::byte* written = nullptr;            // as in Allocation
  bool isWritable = true;
};

// How the addresses of a warp's lanes are spread over one allocation or memory space. As a rule one
// Spread has the whole warp. Lanes whose addresses lie elsewhere get another.
struct Spread {
  enum class Pattern : uint8_t {
    Same,
    Consecutive,  // all 32 lanes, in order
    Scattered,
  };
  Row offsets;  // from the place's start; 0 for other lanes
  Place place;
  LaneMask lanes = 0;
  uint32_t highest = 0;  // offset
  unsigned bytes = 0;    // for each lane
  Pattern pattern = Pattern::Scattered;
};

// The Uop::detail of ld and st.
struct AccessDetail {
  StateSpace space = StateSpace::Generic;
  uint8_t pieceBytes = 0;  // that go to or from one row: 1, 2 or 4
  uint8_t pieces = 0;
  bool isSigned : 1 = false;
  bool skipsL1 : 1 = false;
  bool isStrong : 1 = false;  // see Use
  bool acquires : 1 = false;
  bool releases : 1 = false;
  uint8_t unused : 3 = 0;
};

}  // namespace heddle::sim
