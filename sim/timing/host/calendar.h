#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace heddle::sim {

// A calendar queue, which keeps messages until their `arrival`. They are filed by day, so waiting
// costs the host nothing. The days form a ring, and a message that is more than a year ahead is
// passed over once a year.
template <class Message>
class Calendar {
 public:
  bool empty() const { return size_ == 0; }

  // The message must not arrive before the limit of the last `takeBefore`.
  void add(const Message& message) {
    if (days_.empty()) days_.resize(kDays);
    std::vector<Message>& day = days_[(message.arrival >> kDayBits) % kDays];
    // A day takes over the memory of one that has passed, which the host may still have cached.
    if (day.empty() && !spare_.empty()) {
      day = std::move(spare_.back());
      spare_.pop_back();
    }
    day.push_back(message);
    ++size_;
  }

  // Removes the messages that arrive before `limit`, and calls visit(message) for each of them in
  // no particular order. The limit must never go back.
  template <class Visit>
  void takeBefore(uint64_t limit, Visit visit) {
    const uint64_t lastDay = limit >> kDayBits;
    for (; size_ != 0 && today_ <= lastDay; ++today_) {
      std::vector<Message>& day = days_[today_ % kDays];
      if (day.empty()) continue;
      const auto due = partitionByArrival(day, limit);
      std::for_each(due, day.end(), visit);
      size_ -= day.end() - due;
      day.erase(due, day.end());
      if (day.empty()) spare_.push_back(std::move(day));
    }
    today_ = lastDay;
  }

 private:
  static constexpr unsigned kDayBits = 16;
  static constexpr unsigned kDays = 2048;

  // Moves the messages that are due to the end, without a branch that the host could mispredict.
  static auto partitionByArrival(std::vector<Message>& day, uint64_t limit) {
    auto due = day.begin();
    if (std::ranges::all_of(day, [&](const Message& one) { return one.arrival < limit; }))
      return due;
    for (Message& message : day) {
      const bool isLater = message.arrival >= limit;
      std::swap(message, *due);
      due += isLater;
    }
    return due;
  }

  size_t size_ = 0;
  uint64_t today_ = 0;
  std::vector<std::vector<Message>> days_;
  std::vector<std::vector<Message>> spare_;
};

}  // namespace heddle::sim
