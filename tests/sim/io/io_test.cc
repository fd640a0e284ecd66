#include <gmock/gmock.h>
#include <sys/stat.h>

#include "sim/io/output_file.h"
#include "sim/io/quantity.h"
#include "tests/scratch_folder.h"

namespace heddle::sim {
namespace {

using test::refusal;
using test::ScratchFolder;
using testing::ElementsAre;
using testing::HasSubstr;
using enum Dimension;

TEST(Quantity, ReadsTheUsualSpellingsExactly) {
  const std::tuple<const char*, Dimension, uint64_t> kCases[] = {
      {"32 MiB", Size, 32 << 20},
      {"32MiB", Size, 32 << 20},
      {" 32\u00a0mib ", Size, 32 << 20},
      {"1.5 KiB", Size, 1536},
      {"128 bytes", Size, 128},
      {"0", Size, 0},
      {"1.98 GHz", Frequency, 1'980'000'000},
      {"1980mhz", Frequency, 1'980'000'000},
      {"1.98e9 Hz", Frequency, 1'980'000'000},
      {"0.6 ns", Time, 600},
      {".5us", Time, 500'000},
      {"2 \u00b5s", Time, 2'000'000},
      {"55 GB/s", Bandwidth, 55'000'000'000},
      {"1 GiB/s", Bandwidth, 1 << 30},
      {"55 GBps", Bandwidth, 55'000'000'000},
      {"32Mi", Size, 32 << 20},
      {"130 nsec", Time, 130'000},
      {"4 cycles", Cycles, 4},
      {"010", Count, 10},
      {"65_536", Count, 65536},
      {"132.0", Count, 132},
      {"0x20", Count, 32},
      {"2 * (60 + 6)", Count, 132},
      {"18446744073709551615", Count, ~uint64_t{0}},
  };
  for (const auto& [text, dimension, value] : kCases) {
    EXPECT_EQ(parseQuantity(text, dimension), value) << text;
    EXPECT_EQ(parseQuantity(formatQuantity(value, dimension), dimension), value) << text;
  }
}

TEST(Quantity, SaysWhyItRefuses) {
  const std::tuple<const char*, Dimension, const char*> kCases[] = {
      {"50 MB", Size, "write MiB"},
      {"32k", Size, "write KiB"},
      {"1024", Size, "needs one of the units B, KiB"},
      {"1,98 GHz", Frequency, "decimal point"},
      {"65,536", Count, "separator"},
      {"1980", Frequency, "Hz, kHz, MHz, GHz"},
      {"5 ns", Frequency, "needs one of the units"},
      {"400 Gb/s", Bandwidth, "bits or bytes"},
      {"400 gbps", Bandwidth, "bits or bytes"},
      {"1.3 KiB", Size, "not a whole number of B"},
      {"2.5", Count, "not a whole number"},
      {"-1", Count, "negative"},
      {"-1 ns", Time, "negative"},
      {"many", Count, "not a number"},
      {"18446744073709551616", Count, "64 bits"},
      {"1e999999999 B", Size, "64 bits"},
      {"99999999999 TiB", Size, "64 bits"},
  };
  for (const auto& row : kCases) {
    EXPECT_THAT(refusal([&] { parseQuantity(std::get<0>(row), std::get<1>(row)); }),
                HasSubstr(std::get<2>(row)));
  }
}

TEST(Quantity, RoundsForPeople) {
  EXPECT_EQ(roughQuantity(1'310'720, Size), "1.25 MiB");
  EXPECT_EQ(roughQuantity(12'345'678, Time), "12.3 us");
  EXPECT_EQ(roughQuantity(0, Size), "0 B");
}

TEST(OutputFile, ChangesNothingUntilCommitted) {
  const ScratchFolder folder;
  const std::string path = folder.write("out", "old");
  OutputFile::checkWritable(path);
  OutputFile::checkWritable(folder.path("new"));
  OutputFile(path).write("abandoned");
  EXPECT_EQ(folder.read("out"), "old");
  EXPECT_THAT(folder.names(), ElementsAre("out"));
}

TEST(OutputFile, KeepsLinksAndPermissions) {
  const ScratchFolder folder;
  chmod(folder.write("out", "old").c_str(), 0600);
  std::filesystem::create_symlink("out", folder.path("link"));
  OutputFile file(folder.path("link"));
  file.write("new");
  file.commit();
  EXPECT_EQ(folder.read("out"), "new");
  EXPECT_EQ(std::filesystem::status(folder.path("out")).permissions(),
            std::filesystem::perms(0600));
  EXPECT_THAT(folder.names(), ElementsAre("link", "out"));
}

TEST(OutputFile, WritesThroughALinkToANewFile) {
  const ScratchFolder folder;
  std::filesystem::create_symlink("out", folder.path("link"));
  OutputFile file(folder.path("link"));
  file.write("new");
  file.commit();
  EXPECT_EQ(folder.read("out"), "new");
  EXPECT_TRUE(std::filesystem::is_symlink(folder.path("link")));
}

TEST(OutputFile, SaysWhyItCannotWrite) {
  const ScratchFolder folder;
  EXPECT_THAT(refusal([&] { OutputFile::checkWritable(folder.path("no/out")); }),
              HasSubstr("no/out': No such file"));
  EXPECT_THAT(refusal([&] { OutputFile::checkWritable(folder.path()); }), HasSubstr("directory"));
  OutputFile full("/dev/full");
  full.write("x");
  EXPECT_THAT(refusal([&] { full.commit(); }), HasSubstr("No space left"));
}

}  // namespace
}  // namespace heddle::sim
