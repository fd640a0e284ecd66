#include "sim/results/recording/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <tuple>
#include <type_traits>

#include "isa/error.h"

namespace heddle::sim {
namespace {

constexpr size_t kMaxTextBytes = size_t{1} << 30;

struct Stored {
  JournalEntry entry;
  uint64_t textBytes = 0;
};
static_assert(std::is_trivially_copyable_v<Stored>);

int descriptorOf(GuardedFile& journal) {
  const int descriptor = journal.descriptor();
  if (descriptor >= 0) return descriptor;
  throw InputError(std::string("cannot open the run's statistics: ") + std::strerror(errno));
}

void requireWritten(ssize_t written, std::string_view bytes) {
  if (written == std::ssize(bytes)) return;
  throw InputError(std::string("cannot keep statistics in the temporary folder: ") +
                   std::strerror(written < 0 ? errno : ENOSPC));
}

// A text is a series of words, each of which ends with a NUL.
void putWord(std::string& text, const std::string& word) {
  text.append(word.c_str()).push_back('\0');
}

std::string takeWord(std::string_view& text) {
  std::string word(text.substr(0, text.find('\0')));
  text = text.substr(word.size() + 1);
  return word;
}

}  // namespace

JournalWriter::JournalWriter(const std::string& path)
    : appending_(path, O_WRONLY | O_APPEND), overwriting_(path, O_WRONLY) {
  // Both are opened now, since the program may later drop privileges or use up its descriptors.
  descriptorOf(appending_);
  descriptorOf(overwriting_);
}

void JournalWriter::append(const JournalEntry& entry, std::string_view text) {
  if (text.size() > kMaxTextBytes) throw InputError("a kernel is too large to profile");
  const Stored stored{entry, text.size()};
  std::string bytes(reinterpret_cast<const char*>(&stored), sizeof stored);
  bytes += text;
  const int journal = descriptorOf(appending_);
  const ssize_t written = TEMP_FAILURE_RETRY(::write(journal, bytes.data(), bytes.size()));
  // Part of an entry would garble those that other processes add after it.
  if (written > 0 && written < std::ssize(bytes))
    std::ignore = ::ftruncate(journal, static_cast<off_t>(end()) - written);
  requireWritten(written, bytes);
}

uint64_t JournalWriter::end() { return ::lseek(descriptorOf(appending_), 0, SEEK_CUR); }

void JournalWriter::replace(uint64_t end, std::string_view bytes) {
  const auto start = static_cast<off_t>(end - bytes.size());
  const int journal = descriptorOf(overwriting_);
  requireWritten(TEMP_FAILURE_RETRY(::pwrite(journal, bytes.data(), bytes.size(), start)), bytes);
}

std::string packLaunchText(const LaunchResult& result) {
  std::string text;
  putWord(text, result.launch.program->name);
  for (const auto& [key, value] : result.policyCounts) {
    putWord(text, key);
    putWord(text, std::to_string(value));
  }
  return text;
}

void unpackLaunchText(std::string_view text, results::LaunchEntry& launch) {
  launch.name = takeWord(text);
  while (!text.empty()) {
    double& count = launch.others[takeWord(text)];
    count = static_cast<double>(std::stoull(takeWord(text)));
  }
}

std::string packListing(const KernelListing& listing) {
  std::string text;
  const auto put = [&](const std::string& word) { putWord(text, word); };
  const auto putAll = [&](const std::vector<std::string>& words) {
    put(std::to_string(words.size()));
    for (const std::string& word : words) put(word);
  };
  put(listing.name);
  put(listing.ptxFile);
  putAll(listing.sourceFiles);
  put(std::to_string(listing.instructions.size()));
  for (const KernelListing::Instruction& instruction : listing.instructions) {
    put(instruction.function);
    put(instruction.text);
    putAll(instruction.labels);
  }
  return text;
}

KernelListing takeListing(std::string_view& text) {
  const auto take = [&] { return takeWord(text); };
  const auto takeAll = [&] {
    std::vector<std::string> words(std::stoul(take()));
    for (std::string& word : words) word = take();
    return words;
  };
  KernelListing listing{take(), take(), takeAll()};
  listing.instructions.resize(std::stoul(take()));
  for (auto& instruction : listing.instructions) instruction = {take(), take(), takeAll()};
  return listing;
}

void JournalReader::forEach(const Visitor& visit) {
  if (std::fseek(journal_, 0, SEEK_SET) != 0) throw InputError("cannot read the journal");
  Stored stored;
  std::string text;
  uint64_t end = 0;
  while (end < end_ && std::fread(&stored, sizeof stored, 1, journal_) == 1 &&
         stored.textBytes <= kMaxTextBytes) {
    text.resize(stored.textBytes);
    if (std::fread(text.data(), 1, text.size(), journal_) != text.size()) break;
    end += sizeof stored + text.size();
    visit(stored.entry, text, end);
  }
  end_ = end;
}

}  // namespace heddle::sim
