#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace heddle::sim {

// A set of SMs, partitions or host threads, by number. Going through it costs time only for its
// members, so a GPU on which little happens is cheap to simulate.
class IndexSet {
 public:
  static constexpr unsigned kCapacity = 1024;

  bool empty() const { return wordsInUse_ == 0; }
  // Returns its size, but counts no further than `limit`.
  unsigned sizeUpTo(unsigned limit) const {
    unsigned count = 0;
    for (uint32_t words = wordsInUse_; words != 0; words &= words - 1) {
      for (uint64_t bits = words_[std::countr_zero(words)]; bits != 0; bits &= bits - 1) {
        if (++count == limit) return count;
      }
    }
    return count;
  }
  bool contains(unsigned index) const { return (words_[index / 64] >> index % 64 & 1) != 0; }
  void add(unsigned index) {
    words_[index / 64] |= uint64_t{1} << index % 64;
    wordsInUse_ |= 1U << index / 64;
  }
  void remove(unsigned index) {
    words_[index / 64] &= ~(uint64_t{1} << index % 64);
    if (words_[index / 64] == 0) wordsInUse_ &= ~(1U << index / 64);
  }
  void clear() {
    for (; wordsInUse_ != 0; wordsInUse_ &= wordsInUse_ - 1)
      words_[std::countr_zero(wordsInUse_)] = 0;
  }
  // Takes over the members of the other set, which is left empty.
  void takeFrom(IndexSet& other) {
    wordsInUse_ |= other.wordsInUse_;
    for (; other.wordsInUse_ != 0; other.wordsInUse_ &= other.wordsInUse_ - 1) {
      const unsigned word = std::countr_zero(other.wordsInUse_);
      words_[word] |= other.words_[word];
      other.words_[word] = 0;
    }
  }

  // Calls visit(index) for each member, lowest first. The call may remove that member.
  template <class Visit>
  void forEach(Visit visit) const {
    for (uint32_t words = wordsInUse_; words != 0; words &= words - 1) {
      const unsigned word = std::countr_zero(words);
      for (uint64_t bits = words_[word]; bits != 0; bits &= bits - 1)
        visit(64 * word + std::countr_zero(bits));
    }
  }

 private:
  uint32_t wordsInUse_ = 0;  // This has a bit for each word that is not zero.
  std::array<uint64_t, kCapacity / 64> words_{};
};

}  // namespace heddle::sim
