#include "sim/execute/memory/write_log.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace heddle::sim {
namespace {

// The bits of bytes [offset, offset + bytes) that fall in one half of a line.
uint64_t bitsInHalf(unsigned half, unsigned offset, unsigned bytes) {
  const unsigned first = std::clamp(offset, half * 64, half * 64 + 64) - half * 64;
  const unsigned end = std::clamp(offset + bytes, half * 64, half * 64 + 64) - half * 64;
  return end == first ? 0 : ~uint64_t{0} >> (64 - (end - first)) << first;
}

}  // namespace

void WriteLog::clear() {
  for (Entry entry = 1; entry < used_; ++entry) latest_[bucketOf(lines_[entry].line)] = kNone;
  // Index 0 of each list stands for none.
  used_ = 1;
  ++window_;
  updates_.resize(1);
  operands_.clear();
  results_.clear();
}

WriteLog::Entry WriteLog::open(uint64_t line, std::byte* host) {
  if (used_ >= lines_.size()) lines_.resize(used_ + 16);
  Line& opened = lines_[used_];
  Entry& latest = latest_[bucketOf(line)];
  opened.line = line;
  opened.host = host;
  opened.touched = {};
  opened.earlier = latest;
  opened.firstUpdate = 0;
  opened.isCommitted = false;
  return latest = used_++;
}

void WriteLog::touch(Line& line, unsigned offset, unsigned bytes) {
  for (unsigned half = 0; half < 2; ++half) line.touched[half] |= bitsInHalf(half, offset, bytes);
}

void WriteLog::store(Entry entry, unsigned offset, const void* from, unsigned bytes) {
  Line& line = lines_[entry];
  if (bytes == 4 && offset % 4 == 0) {
    std::memcpy(&line.data[offset], from, 4);
    line.touched[offset / 64] |= uint64_t{0xf} << offset % 64;
    return;
  }
  if (bytes == kLineBytes) {
    std::memcpy(line.data.data(), from, kLineBytes);
    line.touched.fill(~uint64_t{0});
    return;
  }
  std::memcpy(&line.data[offset], from, bytes);
  touch(line, offset, bytes);
}

uint32_t WriteLog::keepOperands(const uint32_t* words, unsigned count) {
  operands_.insert(operands_.end(), words, words + count);
  return operands_.size() - count;
}

uint32_t WriteLog::keepResults(const WarpRegisters& registers, const Uop& uop) {
  for (unsigned i = 0; i < uop.destinationCount; ++i) {
    results_.push_back(&registers.row(uop.destination(i)));
  }
  return results_.size() - uop.destinationCount;
}

void WriteLog::update(Entry entry, const Update& update) {
  Line& line = lines_[entry];
  const auto index = static_cast<uint32_t>(updates_.size());
  (line.firstUpdate == 0 ? line.firstUpdate : updates_[line.lastUpdate].next) = index;
  line.lastUpdate = index;
  updates_.push_back(update);
  touch(line, update.offset, update.bytes);
}

bool WriteLog::awaitsAtomic(uint64_t line, unsigned offset, unsigned bytes) const {
  for (Entry entry = latest_[bucketOf(line)]; entry != kNone; entry = lines_[entry].earlier) {
    const Line& written = lines_[entry];
    if (written.line != line || written.firstUpdate == 0) continue;
    if ((written.touched[0] & bitsInHalf(0, offset, bytes)) != 0 ||
        (written.touched[1] & bitsInHalf(1, offset, bytes)) != 0) {
      return true;
    }
  }
  return false;
}

void WriteLog::apply(const Line& line, std::byte* bytes, bool deliversResults) const {
  for (uint32_t index = line.firstUpdate; index != 0; index = updates_[index].next) {
    const Update& update = updates_[index];
    std::array<uint32_t, kMaxAtomicWords> old;
    const uint32_t* operands = operands_.data() + update.operands;
    update.function(bytes + update.offset, operands, operands + update.operandWords, old.data());
    for (unsigned word = 0; deliversResults && word < update.resultWords; ++word) {
      (*results_[update.results + word])[update.lane] = old[word];
    }
  }
  if (line.firstUpdate != 0) return;
  if ((line.touched[0] & line.touched[1]) == ~uint64_t{0}) {
    std::memcpy(bytes, line.data.data(), kLineBytes);
    return;
  }
  for (unsigned half = 0; half < 2; ++half) {
    for (uint64_t rest = line.touched[half]; rest != 0;) {
      const unsigned first = std::countr_zero(rest);
      const unsigned at = half * 64 + first;
      std::memcpy(bytes + at, &line.data[at], std::countr_one(rest >> first));
      rest &= rest + (uint64_t{1} << first);
    }
  }
}

void WriteLog::replay(Entry entry, uint64_t line, std::byte* bytes) const {
  if (entry == kNone) return;
  replay(lines_[entry].earlier, line, bytes);
  if (lines_[entry].line == line) apply(lines_[entry], bytes, false);
}

void WriteLog::commit(Entry entry) const {
  if (!lines_[entry].isCommitted) apply(lines_[entry], lines_[entry].host, true);
}

void WriteLog::commitUnsent() {
  std::vector<Entry> newestFirst;
  for (const Entry unsent : unsent_) {
    for (Entry entry = unsent; entry != kNone; entry = lines_[entry].earlier) {
      if (lines_[entry].line != lines_[unsent].line) continue;
      if (lines_[entry].isCommitted) break;
      newestFirst.push_back(entry);
    }
    for (; !newestFirst.empty(); newestFirst.pop_back()) {
      commit(newestFirst.back());
      lines_[newestFirst.back()].isCommitted = true;
    }
  }
  unsent_.clear();
}

}  // namespace heddle::sim
