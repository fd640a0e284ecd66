// No kernel may make the simulator touch host memory that the program did not give it. Each
// instruction gets operands and descriptors that are nearly right, or wild. It has to finish or
// fault. The kernel's buffer lies between forbidden pages, and ASan watches the simulator's own.

#include "tests/fuzz/wild_kernel.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include "sim/model/tensor_map.h"
#include "sim/model/texture.h"

namespace heddle::sim {
namespace {

using Role = WildKernel::Role;

constexpr uint64_t kPageBytes = 4096;
constexpr uint64_t kFirstShared = 1024;
constexpr unsigned kMostRegisters = 64;
constexpr unsigned kRunsOfKernel = 12;

class FencedPage {
 public:
  FencedPage() { mprotect(data(), kPageBytes, PROT_READ | PROT_WRITE); }
  FencedPage(const FencedPage&) = delete;
  ~FencedPage() { munmap(pages_, 3 * kPageBytes); }
  std::byte* data() const { return static_cast<std::byte*>(pages_) + kPageBytes; }

 private:
  void* pages_ = mmap(nullptr, 3 * kPageBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
};

class Trials {
 public:
  Trials(DeviceOptions options, uint64_t seed) : gpu_(limited(std::move(options))), random_(seed) {
    gpu_.device.memory().mapHost(page_.data(), kPageBytes);
  }

  void run(const std::string& form) {
    WildKernel wild(form, random_);
    SCOPED_TRACE(wild.statement);
    wild.kernel.arguments = {operands_, gpu_.zeros(4), format_};
    Launch launch;
    try {
      launch = gpu_.launchOf(wild.kernel);
    } catch (const InputError&) {
      ++refused;  // some forms are not valid, or not executed
      return;
    }
    const bool touchesMemory = wild.statement.find_first_of("[(") != std::string::npos ||
                               wild.statement.starts_with("wgmma");
    for (unsigned i = 0; i < (touchesMemory ? kRunsOfKernel : 2); ++i) {
      wildness_ = oneOf({0, 10, 10, 40});
      prepare(wild);
      launch.block.x = oneOf({32, 32, 1, 45, 128});
      launch.cluster = launch.grid = Dim3{static_cast<uint32_t>(oneOf({1, 1, 2}))};
      try {
        gpu_.device.run(launch);
        ++finished;
      } catch (const KernelFault& fault) {
        EXPECT_NE(std::string_view(fault.what()).find("kernel test"), std::string_view::npos);
        ++faulted;
      }
    }
  }

  unsigned refused = 0;
  unsigned finished = 0;
  unsigned faulted = 0;

 private:
  static DeviceOptions limited(DeviceOptions options) {
    options.maxCycles = 20'000;
    options.print = [](std::string_view) {};
    return options;
  }

  uint64_t below(uint64_t limit) { return random_() % limit; }
  uint64_t oneOf(std::initializer_list<uint64_t> values) {
    return values.begin()[below(values.size())];
  }
  bool goesWild() { return below(100) < wildness_; }
  Address buffer() const { return reinterpret_cast<Address>(page_.data()); }

  // Near an edge of a type, a window or an allocation.
  uint64_t wildValue() {
    if (below(8) == 0) return random_();
    const uint64_t inBlock = oneOf({0, 0, 1, 2, 3}) << kClusterRankShift;
    const uint64_t sharedEnd = inBlock + kFirstShared + 4100;
    const uint64_t edge =
        oneOf({0, 0, uint64_t{1} << below(64), 1U << 31, uint64_t{1} << 32, uint64_t{1} << 63,
               0x7f80'0000, sharedEnd, kSharedWindow + sharedEnd, kLocalWindow + 62,
               kParameterWindow + 24, buffer(), buffer() + kPageBytes, descriptor_});
    const uint64_t unit = oneOf({1, 4, 16, 128});
    return (edge / unit + below(5) - 3) * unit;
  }

  uint64_t tameValue(Role role, const std::string& statement) {
    const auto says = [&](const char* word) { return statement.find(word) != std::string::npos; };
    if (role == Role::Number)
      return oneOf({0, 0, 1, 3, 16, 16, 32, 0x3f00'0000 * uint64_t{says("tex.")}});
    if (role == Role::WideNumber) {
      if (says("wgmma")) return 64 | below(9) << 16 | below(9) << 32 | below(4) << 62;
      return says("printf") ? buffer() : below(64);
    }
    if (role == Role::Address)
      return says("local") || says("const") ? 0 : kFirstShared + 128 * below(2);
    if (says("tensor") || says("d.v") || says("suld") || says("sust") || says("sured") ||
        says("txq") || says("suq") || says("tex.")) {
      return descriptor_;
    }
    if (says("shared") && !says("global")) return kFirstShared + 128 * below(2);
    return says("global") || below(2) == 0 ? buffer() + 128 * below(32)
                                           : kSharedWindow + kFirstShared;
  }

  TensorMap tensorMap(const std::string& statement) {
    TensorMap map{.base = buffer(), .im2col = statement.find("im2col") != std::string::npos};
    map.rank = statement[statement.find_first_of("12345")] - '0';
    map.element = static_cast<TensorMap::Element>(below(13));
    map.swizzle = static_cast<TensorMap::Swizzle>(below(4));
    for (uint64_t& stride : map.strides) stride = goesWild() ? wildValue() : 64;
    for (uint64_t& size : map.sizes) size = goesWild() ? wildValue() : 1 + below(8);
    for (uint16_t& extent : map.box) extent = goesWild() ? below(258) : 1 + below(2);
    map.box[0] *= 16;
    map.steps.fill(1);
    return map;
  }

  TextureDescriptor texture(bool isSurface) {
    TextureDescriptor texture{.channelKind = static_cast<ChannelKind>(below(3)),
                              .channelBytes = static_cast<uint8_t>(1 << below(3)),
                              .channels = static_cast<uint8_t>(1 << below(3)),
                              .normalizedValues = below(2) == 0,
                              .isSurface = isSurface,
                              .levelCount = static_cast<uint8_t>(1 + below(3))};
    Sampler& sampler = texture.sampler;
    for (AddressMode& mode : sampler.addressModes) mode = static_cast<AddressMode>(below(4));
    sampler.filter = sampler.mipmapFilter = static_cast<FilterMode>(below(2));
    sampler.normalizedCoordinates = sampler.seamlessCubemap = below(2) == 0;
    sampler.maxLevel = 20;
    const auto extent = [&](uint32_t usual) -> uint32_t {
      return goesWild() ? wildValue() : usual;
    };
    for (TextureLevel& level : texture.levels) {
      level = {buffer(), 64, 256, extent(4), extent(4), extent(6)};
    }
    return texture;
  }

  template <class T>
  std::span<std::byte> put(Address address, const T& value) {
    const std::span<std::byte> bytes = *gpu_.device.memory().bytes(address, sizeof value);
    std::memcpy(bytes.data(), &value, sizeof value);
    return bytes;
  }

  void prepare(const WildKernel& wild) {
    for (size_t index = 0; index < wild.registers.size(); ++index) {
      const auto value = [&] {
        return goesWild() ? wildValue() : tameValue(wild.registers[index], wild.statement);
      };
      std::array<uint64_t, kWarpSize> lanes{value()};
      const uint64_t step = goesWild() ? oneOf({1, 4, 16, 0 - uint64_t{4}}) : 0;
      for (unsigned lane = 1; lane < kWarpSize; ++lane) lanes[lane] = lanes[lane - 1] + step;
      if (goesWild()) lanes[below(kWarpSize)] = value();
      put(operands_ + index * sizeof lanes, lanes);
    }
    const std::span<std::byte> descriptor =
        wild.statement.find("bulk.") != std::string::npos &&
                wild.statement.find(".tensor.") != std::string::npos
            ? put(descriptor_, tensorMap(wild.statement))
            : put(descriptor_, texture(wild.statement.starts_with("su")));
    while (goesWild()) descriptor[below(sizeof(TensorMap))] = static_cast<std::byte>(wildValue());

    for (uint64_t at = 0; at < 256; at += 8) put(buffer() + at, wildValue());
    constexpr std::string_view kLetters = "%%%%%%*.-#09hlLdsnpcfax";
    std::array<char, 32> format{};
    for (char& letter : std::span(format).first(31)) letter = kLetters[below(kLetters.size())];
    put(format_, format);
  }

  FencedPage page_;
  TestGpu gpu_;
  std::mt19937_64 random_;
  uint64_t wildness_ = 0;  // in percent
  Address operands_ = gpu_.zeros(kMostRegisters * kWarpSize * 2);
  Address descriptor_ = gpu_.zeros(sizeof(TextureDescriptor) / 4);
  Address format_ = gpu_.zeros(8);
};

// Each round of --gtest_repeat takes new seeds.
void tryEveryForm(const DeviceOptions& options) {
  static uint64_t seed = 0;
  Trials trials(options, ++seed);
  const std::vector<std::string> forms = statementForms();
  for (const std::string& form : forms) trials.run(form);
  EXPECT_LT(trials.refused, forms.size() / 8);
  EXPECT_GT(trials.finished, trials.faulted);
  EXPECT_GT(trials.faulted, trials.finished / 8);
}

TEST(WildKernels, FinishOrFaultWithoutTiming) { tryEveryForm({.functional = true}); }
TEST(WildKernels, FinishOrFaultWhenChecked) {
  tryEveryForm({.functional = true, .check = true, .finding = [](const std::string&) {}});
}
TEST(WildKernels, FinishOrFaultWhenTimed) { tryEveryForm({}); }

}  // namespace
}  // namespace heddle::sim
