#pragma once

#include <span>
#include <vector>

#include "sim/model/prefetch.h"
#include "sim/timing/host/index_set.h"

namespace heddle::sim {

// Carries messages between host threads from one step of a window to the next. Each thread posts to
// boxes of its own, so none needs a lock. A receiver sorts what it collects, so the order does not
// depend on the threads.
template <class Message>
class Mailboxes {
 public:
  Mailboxes(size_t receivers, unsigned threads) : senders_(threads) {
    for (Sender& sender : senders_) sender.boxes.resize(receivers);
  }

  Message& post(unsigned thread, unsigned receiver, const Message& message) {
    Sender& sender = senders_[thread];
    std::vector<Message>& messages = sender.boxes[receiver].messages;
    if (messages.empty()) sender.receivers.add(receiver);
    Message& posted = messages.emplace_back() = message;
    prefetchOnHost(reinterpret_cast<const char*>(&posted) + 3 * kHostLineBytes);
    return posted;
  }

  // Adds those that have got mail since the last call. Call it between two steps.
  void listReceivers(IndexSet& receivers) {
    for (Sender& sender : senders_) receivers.takeFrom(sender.receivers);
  }

  // Calls visit(messages) with the receiver's mail from each thread that has sent any.
  template <class Visit>
  void forEachBatch(unsigned receiver, Visit visit) const {
    for (const Sender& sender : senders_) {
      const std::vector<Message>& messages = sender.boxes[receiver].messages;
      if (!messages.empty()) visit(std::span(messages));
    }
  }
  void clear(unsigned receiver) {
    for (Sender& sender : senders_) sender.boxes[receiver].messages.clear();
  }

 private:
  struct alignas(kHostLineBytes) Box {
    std::vector<Message> messages;
  };
  struct alignas(kHostLineBytes) Sender {
    std::vector<Box> boxes;
    alignas(kHostLineBytes) IndexSet receivers;
  };
  std::vector<Sender> senders_;
};

}  // namespace heddle::sim
