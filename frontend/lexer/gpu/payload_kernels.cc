#include "frontend/lexer/gpu/payload_kernels.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace heddle::frontend {

PayloadKernels::PayloadKernels(Launcher& launcher, const Tables& tables)
    : launcher_(launcher),
      host_(tables),
      kinds_(launcher.device()),
      keywords_(launcher.device()),
      keywordText_(launcher.device()),
      payloads_(launcher.device()),
      tags_(launcher.device()),
      buckets_(launcher.device()),
      listedCount_(launcher.device()),
      listedTokens_(launcher.device()),
      listedIds_(launcher.device()) {
  for (const KindPayload& kind : host_.kinds) interns_ |= kind.payload == PayloadKind::Intern;
  rules_ = {kinds_.upload(host_.kinds), keywords_.upload(host_.keywords),
            keywordText_.upload(host_.keywordText)};
  launcher.require("payloads");
}

void PayloadKernels::fill(const Window& window, const char* text, TokenColumns columns,
                          size_t first, Tokens& tokens, NameTable& names) {
  const size_t count = tokens.size() - first;
  if (count == 0) return;
  PayloadArguments arguments{rules_,
                             text,
                             columns,
                             payloads_.reserve<uint64_t>(count),
                             tags_.reserve<PayloadTag>(count),
                             uint32_t(count),
                             window.origin};
  if (interns_) {
    // Even if every token is a new name, a fifth of the hash table stays empty.
    size_t buckets = 2;
    while (buckets < count + count / 4) buckets *= 2;
    arguments.buckets = buckets_.reserve<uint32_t>(buckets);
    arguments.bucketMask = uint32_t(buckets - 1);
    launcher_.fill(arguments.buckets, buckets, kNoToken);
  }
  arguments.listedCount = listedCount_.upload(std::vector<uint32_t>{0});
  arguments.listedTokens = listedTokens_.reserve<uint32_t>(count);
  launcher_.launch("convertTokens", count, arguments);
  if (interns_) launcher_.launch("listNames", count, arguments);

  // The host takes the listed tokens in the text's order, which is the order of the ids.
  Column<uint32_t> listed;
  launcher_.append(listed, arguments.listedTokens, launcher_.download(arguments.listedCount));
  std::vector<std::pair<size_t, size_t>> tokenAndPlace(listed.size());
  for (size_t place = 0; place < listed.size(); ++place)
    tokenAndPlace[place] = {first + listed[place], place};
  std::sort(tokenAndPlace.begin(), tokenAndPlace.end());
  std::vector<uint64_t> values(listed.size());
  std::vector<PayloadTag> tags(listed.size());
  for (const auto& [token, place] : tokenAndPlace) {
    host_.fill(tokens, token, window.spelling(tokens, token), names);
    values[place] = tokens.payload[token];
    tags[place] = tokens.tag[token];
  }

  arguments.listedIds = listedIds_.upload(values);
  if (interns_) launcher_.launch("numberNames", count, arguments);
  // This overwrites what the host computed for the overlong tokens, so that is put back below.
  launcher_.download(&tokens.payload[first], arguments.payloads, count);
  launcher_.download(&tokens.tag[first], arguments.tags, count);
  for (const auto& [token, place] : tokenAndPlace) {
    if (tokens.length[token] <= kLongestDeviceToken) continue;
    tokens.payload[token] = values[place];
    tokens.tag[token] = tags[place];
  }
}

}  // namespace heddle::frontend
