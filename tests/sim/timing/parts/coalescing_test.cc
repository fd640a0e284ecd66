#include "sim/execute/instructions/memory/coalescing.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "sim/execute/instructions/memory/lane_groups.h"

namespace heddle::sim {
namespace {

// Calls check(spread) with random addresses, from a few words to nearly 4 GiB apart.
template <class Check>
void forRandomSpreads(unsigned bytes, Check check) {
  std::mt19937 random(bytes);
  for (int round = 0; round < 600 && !testing::Test::HasFailure(); ++round) {
    Spread spread{
        .offsets = {}, .place = {.address = 4096 + random() % 64 * bytes}, .bytes = bytes};
    spread.lanes = round % 2 == 0 ? kAllLanes : random() | 1U << random() % kWarpSize;
    const uint32_t reach = ~uint32_t{0} >> random() % 28;
    forEachLane(spread.lanes, [&](unsigned lane) {
      spread.offsets[lane] = (random() & reach) / bytes * bytes;
      spread.highest = std::max(spread.highest, spread.offsets[lane]);
    });
    check(spread);
  }
}

uint64_t addressOf(const Spread& spread, unsigned lane) {
  return spread.place.address + spread.offsets[lane];
}

TEST(Coalescing, ListsEachLineOnceWithItsSectorsAndLanes) {
  for (const unsigned bytes : {1U, 4U, 16U}) {
    forRandomSpreads(bytes, [](const Spread& spread) {
      std::vector<uint64_t> order;
      std::map<uint64_t, std::pair<unsigned, LaneMask>> wanted;
      forEachLane(spread.lanes, [&](unsigned lane) {
        const uint64_t line = addressOf(spread, lane) / kLineBytes;
        if (!wanted.contains(line)) order.push_back(line);
        wanted[line].first |= 1U << addressOf(spread, lane) / kSectorBytes % 4;
        wanted[line].second |= 1U << lane;
      });
      TimingRequest request;
      LineIndices indices;
      chargeScattered(request, spread, AccessKind::Load, false, indices);
      ASSERT_EQ(request.lines.size(), order.size());
      for (size_t i = 0; i < order.size(); ++i) {
        EXPECT_EQ(request.lines[i].line, order[i]);
        EXPECT_EQ(request.lines[i].sectors, wanted[order[i]].first);
        EXPECT_EQ(lanesOfLine(spread, indices, i), wanted[order[i]].second);
        forEachLane(wanted[order[i]].second,
                    [&](unsigned lane) { EXPECT_EQ(lineOfLane(spread, 0, indices, lane), i); });
      }
    });
  }
}

TEST(Coalescing, ConsecutiveLanesAreCutAtEachLine) {
  const Spread spread{.offsets = {},
                      .place = {.address = 4096 + 96},
                      .lanes = kAllLanes,
                      .bytes = 8,
                      .pattern = Spread::Pattern::Consecutive};
  EXPECT_EQ(lanesOfLine(spread, {}, 0), 0x0000000f);
  EXPECT_EQ(lanesOfLine(spread, {}, 1), 0x000ffff0);
  EXPECT_EQ(lanesOfLine(spread, {}, 2), 0xfff00000);
}

TEST(Coalescing, ABankTakesAPassForEachWordOrForEachLaneOfAnAtomic) {
  for (const unsigned banks : {1U, 16U, 32U}) {
    forRandomSpreads(4, [&](const Spread& spread) {
      std::map<unsigned, std::multiset<uint64_t>> wordsAt;
      forEachLane(spread.lanes, [&](unsigned lane) {
        wordsAt[addressOf(spread, lane) / 4 % banks].insert(addressOf(spread, lane) / 4);
      });
      size_t mostWords = 0;
      size_t mostLanes = 0;
      for (const auto& [bank, words] : wordsAt) {
        mostWords = std::max(mostWords, std::set(words.begin(), words.end()).size());
        mostLanes = std::max(mostLanes, words.size());
      }
      EXPECT_EQ(scatteredBankPasses(spread, banks), mostWords);
      EXPECT_EQ(atomicBankPasses(spread, banks), mostLanes);
    });
  }
}

TEST(Coalescing, WideAccessesConflictOnlyWithinAQuarterOfAWarp) {
  const auto passesFor = [](auto offsetOf) {
    Spread spread{.offsets = {}, .lanes = kAllLanes, .bytes = 16};
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      spread.highest = std::max(spread.highest, spread.offsets[lane] = offsetOf(lane));
    return scatteredBankPasses(spread, 32);
  };
  EXPECT_EQ(passesFor([](unsigned lane) { return 144 * lane; }), 4);
  EXPECT_EQ(passesFor([](unsigned lane) { return 32 * lane; }), 8);
  EXPECT_EQ(passesFor([](unsigned lane) { return 128 * lane; }), 32);
  EXPECT_EQ(passesFor([](unsigned lane) { return 16 * (lane / 2); }), 2);
}

TEST(Coalescing, AnAtomicTakesAPassForEachLaneAtEachSectorsBusiestWord) {
  forRandomSpreads(4, [](const Spread& spread) {
    std::map<uint64_t, unsigned> lanesAtWord;
    std::map<uint64_t, unsigned> busiestInSector;
    forEachLane(spread.lanes, [&](unsigned lane) {
      unsigned& busiest = busiestInSector[addressOf(spread, lane) / kSectorBytes];
      busiest = std::max(busiest, ++lanesAtWord[addressOf(spread, lane) / 4]);
    });
    std::map<uint64_t, unsigned> passesOfLine;
    for (const auto& [sector, passes] : busiestInSector) passesOfLine[sector / 4] += passes;
    TimingRequest request;
    LineIndices indices;
    chargeScattered(request, spread, AccessKind::Atomic, false, indices);
    countAtomicPasses(request.lines, spread, indices);
    for (const LineAccess& access : request.lines)
      EXPECT_EQ(access.atomicPasses, passesOfLine[access.line]);
  });
}

struct FindPeers {
  template <class Lanes>
  static void run(Row* peers, const Spread* spread) {
    LaneGroups<Lanes> groups(spread->lanes);
    groups.split(spread->offsets, 0, 32);
    *peers = groups.peers;
  }
};

TEST(LaneGroups, EveryVectorLevelFindsTheLanesWithEqualKeys) {
  forRandomSpreads(4, [](const Spread& spread) {
    for (int level = 0; level <= static_cast<int>(hostVectorLevel()); ++level) {
      Row peers;
      callAt<FindPeers>(static_cast<VectorLevel>(level), &peers, &spread);
      forEachLane(spread.lanes, [&](unsigned lane) {
        LaneMask equal = 0;
        forEachLane(spread.lanes, [&](unsigned other) {
          equal |= LaneMask{spread.offsets[other] == spread.offsets[lane]} << other;
        });
        EXPECT_EQ(peers[lane], equal) << "level " << level;
      });
    }
  });
}

}  // namespace
}  // namespace heddle::sim
