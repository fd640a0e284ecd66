#include "frontend/packed.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <stdexcept>

#include "frontend/syntax/input_limits.h"
#include "isa/error.h"

namespace heddle::frontend {
namespace {

// The first byte is not ASCII, so no PTX starts this way.
constexpr std::string_view kMagic = "\x89HEDDLE\n";
constexpr uint64_t kFormatVersion = 1;
constexpr int kCompressionLevel = 3;
constexpr size_t kNumbersInRecord = 6;

// Numbers are LEB128. Offsets are differences, which are mostly one byte.
class Writer {
 public:
  void number(uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
    bytes += static_cast<char>(value);
  }
  void text(std::string_view value) {
    number(value.size());
    bytes += value;
  }
  void offset(uint32_t value) { number(value - std::exchange(lastOffset_, value)); }

  std::string bytes;

 private:
  uint32_t lastOffset_ = 0;
};

// Reads what Writer wrote. Past the end it gives zeros, and records the failure for one later
// check.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  uint64_t number() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    damaged_ = true;
    return 0;
  }
  size_t count(size_t leastBytesEach = 1) {
    const uint64_t value = number();
    damaged_ = damaged_ || value > rest_.size() / leastBytesEach;
    return damaged_ ? 0 : value;
  }
  std::string_view text() {
    const size_t size = count();
    const std::string_view value = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return value;
  }
  uint32_t offset() { return lastOffset_ += number(); }

  std::string_view rest() const { return rest_; }
  bool damaged() const { return damaged_; }

 private:
  std::string_view rest_;
  uint32_t lastOffset_ = 0;
  bool damaged_ = false;
};

std::string compress(std::string_view bytes) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kCompressionLevel);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(bytes.size()), 0);
  const size_t size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size)) throw std::runtime_error(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

// The buffer grows with the output, because a damaged header can claim any size.
std::optional<std::string> decompress(std::string_view frame) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  std::string bytes;
  ZSTD_inBuffer in{frame.data(), frame.size(), 0};
  for (size_t filled = 0; filled < limits::kPackedBytes;) {
    bytes.resize(std::min<size_t>(2 * filled + ZSTD_DStreamOutSize(), limits::kPackedBytes));
    ZSTD_outBuffer out{bytes.data(), bytes.size(), filled};
    const size_t wanted = ZSTD_decompressStream(context.get(), &out, &in);
    filled = out.pos;
    if (wanted == 0 && in.pos == in.size) return bytes.erase(filled);
    if (ZSTD_isError(wanted) || filled < bytes.size()) break;
  }
  return std::nullopt;
}

}  // namespace

bool isPacked(std::string_view contents) { return contents.starts_with(kMagic); }

std::string pack(const syntax::Module& module, const isa::SourceFile& source) {
  Writer out;
  out.text(source.name());
  out.number(source.lineStarts().size());
  for (const uint32_t start : source.lineStarts()) out.offset(start);
  out.number(module.names.size());
  for (size_t id = 0; id < module.names.size(); ++id) out.text(module.names[id]);
  out.number(module.nodes.size());
  for (const syntax::Node& node : module.nodes) {
    out.number(static_cast<uint8_t>(node.kind));
    out.number(node.flags | static_cast<unsigned>(node.op) << 8 | node.count << 16);
    out.number(node.size);
    out.offset(node.range.offset);
    out.number(node.range.length);
    out.number(node.value);
  }
  if (out.bytes.size() >= limits::kPackedBytes) {
    throw InputError(fmt::format("{} is too large to pack: its records pass {} MiB", source.name(),
                                 limits::kPackedBytes >> 20));
  }
  Writer header;
  header.number(kFormatVersion);
  return std::string(kMagic) + header.bytes + compress(out.bytes);
}

Result<std::shared_ptr<isa::SourceFile>> unpack(std::string_view bytes, const std::string& fileName,
                                                syntax::Module& module,
                                                std::vector<isa::Diagnostic>& diagnostics) {
  const auto refuse = [&](std::string message) {
    diagnostics.push_back({isa::DiagnosticCode::InvalidPackedModule, {}, std::move(message)});
    return Failure{};
  };
  const auto damaged = [&] {
    return refuse(fmt::format("the packed module '{}' is damaged or cut short", fileName));
  };
  Reader header(bytes.substr(kMagic.size()));
  if (const uint64_t version = header.number(); version != kFormatVersion && !header.damaged()) {
    return refuse(
        fmt::format("this module was packed in format {}, and this Heddle reads format {}", version,
                    kFormatVersion));
  }
  const std::optional<std::string> payload = decompress(header.rest());
  if (!payload) return damaged();

  Reader in(*payload);
  auto source = std::make_shared<isa::SourceFile>(std::string(in.text()), "");
  std::vector<uint32_t> lineStarts(in.count());
  for (uint32_t& start : lineStarts) start = in.offset();
  source->adoptLineStarts(std::move(lineStarts));
  for (size_t id = 0, count = in.count(); id < count; ++id) {
    if (module.names.add(in.text()) != id) return damaged();
  }
  module.nodes.resize(in.count(kNumbersInRecord));
  for (syntax::Node& node : module.nodes) {
    node.kind = static_cast<syntax::Kind>(in.number());
    const uint64_t details = in.number();
    node.flags = details;
    node.op = static_cast<syntax::Operator>(details >> 8);
    node.count = details >> 16;
    node.size = in.number();
    node.range.offset = in.offset();
    node.range.length = in.number();
    node.value = in.number();
    if (node.has(syntax::kBroken)) return damaged();
  }
  if (in.damaged() || !in.rest().empty() || findMalformed(module)) return damaged();
  return source;
}

}  // namespace heddle::frontend
