#include "sim/timing/cache_tags.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <random>

#include "sim/model/sectors.h"

namespace heddle::sim {
namespace {

// An LRU cache in which a line's set is its number modulo the number of sets.
struct Cache {
  Cache(unsigned sets, unsigned ways)
      : size(Bytes{sets} * ways * kLineBytes), tags(size, ways, "modulo", {}, arena) {
    tags.reset(size);
  }

  // Brings the whole line in, and returns the line that this evicted, if any.
  std::optional<LineNumber> use(LineNumber number, Eviction eviction = Eviction::Normal) {
    std::optional<LineNumber> victim;
    CacheLine& line = tags.findOrAllocate(number, [&](const CacheLine& evicted) {
      if (evicted.present != 0) victim = evicted.number;
    });
    tags.hint(line, eviction);
    line.present = kAllSectors;
    return victim;
  }

  Bytes size;
  Arena arena;
  CacheTags tags;
};

TEST(CacheTags, AnEmptyCacheHoldsNotEvenLineZero) {
  Cache cache(4, 2);
  EXPECT_EQ(cache.tags.find(0), nullptr);
  cache.use(0);
  ASSERT_NE(cache.tags.find(0), nullptr);
  EXPECT_EQ(cache.tags.find(4), nullptr);
}

TEST(CacheTags, AHitSavesALineFromEviction) {
  Cache cache(4, 2);
  cache.use(1);
  cache.use(5);
  EXPECT_EQ(cache.use(2), std::nullopt);  // This goes to another set.
  cache.use(1);
  EXPECT_EQ(cache.use(9), 5);
}

TEST(CacheTags, EvictsLikeAListInOrderOfUse) {
  constexpr unsigned kSets = 3;
  std::mt19937 random(1);
  for (const unsigned ways : {1U, 3U, 4U, 16U, 17U, 64U}) {
    Cache cache(kSets, ways);
    std::deque<LineNumber> lists[kSets];
    for (int i = 0; i < 5000; ++i) {
      const LineNumber number = random() % (2 * kSets * ways);
      std::deque<LineNumber>& list = lists[number % kSets];
      std::erase(list, number);
      list.push_back(number);
      std::optional<LineNumber> victim;
      if (list.size() > ways) {
        victim = list.front();
        list.pop_front();
      }
      ASSERT_EQ(cache.use(number), victim) << ways << " ways, access " << i;
    }
  }
}

TEST(CacheTags, HintsGoBeforeAge) {
  Cache cache(1, 3);
  cache.use(1, Eviction::Last);
  cache.use(2);
  cache.use(3, Eviction::First);
  EXPECT_EQ(cache.use(4), 3);
  EXPECT_EQ(cache.use(5), 2);
}

TEST(CacheTags, AResetEmptiesItAfterFewLinesOrManyAndAtAnySize) {
  Cache cache(64, 4);
  for (const LineNumber lines : {3U, 16U, 17U, 256U}) {
    for (const Bytes size : {cache.size / 2, cache.size}) {
      for (LineNumber number = 0; number < lines; ++number) cache.use(7 * number);
      cache.tags.reset(size);
      for (LineNumber number = 0; number < lines; ++number)
        ASSERT_EQ(cache.tags.find(7 * number), nullptr) << lines << " lines";
    }
  }
}

TEST(CacheTags, NamesADirtyLineOnlyOnceTheLimitIsReached) {
  Cache cache(1, 4);
  for (const LineNumber number : {1, 2, 3}) cache.use(number);
  cache.tags.find(1)->dirty = 1;
  EXPECT_EQ(cache.tags.dirtyLineOver(2, *cache.tags.find(3)), nullptr);
  cache.tags.find(2)->dirty = 1;
  EXPECT_EQ(cache.tags.dirtyLineOver(2, *cache.tags.find(3)), cache.tags.find(1));
}

}  // namespace
}  // namespace heddle::sim
