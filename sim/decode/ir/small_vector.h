#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>

namespace heddle::sim::decode {

// A vector of plain values that stores up to 16 bytes inline, like LLVM's. The decoder has several
// short lists for each node and block, and in a large kernel each heap allocation costs a miss in
// the host's caches.
template <typename T>
class SmallVector {
 public:
  using value_type = T;

  SmallVector() = default;
  explicit SmallVector(size_t count, T value = {}) { resize(count, value); }
  template <std::forward_iterator Iterator>
  SmallVector(Iterator first, Iterator last) {
    insert(end(), first, last);
  }
  SmallVector(std::initializer_list<T> values) : SmallVector(values.begin(), values.end()) {}
  SmallVector(const SmallVector& other) : SmallVector(other.begin(), other.end()) {}
  SmallVector(SmallVector&& other) noexcept { swap(other); }
  SmallVector& operator=(SmallVector other) noexcept {
    swap(other);
    return *this;
  }
  ~SmallVector() {
    if (capacity_ > kFew) delete[] storage_.many;
  }

  const T* begin() const { return capacity_ > kFew ? storage_.many : storage_.few; }
  T* begin() { return capacity_ > kFew ? storage_.many : storage_.few; }
  const T* end() const { return begin() + size_; }
  T* end() { return begin() + size_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const T& operator[](size_t index) const { return begin()[index]; }
  T& operator[](size_t index) { return begin()[index]; }
  const T& front() const { return *begin(); }
  const T& back() const { return end()[-1]; }
  T& back() { return end()[-1]; }
  bool operator==(const SmallVector& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

  void clear() { size_ = 0; }
  void pop_back() { --size_; }
  void push_back(T value) { resize(size_ + 1, value); }
  void resize(size_t count, T value = {}) {
    reserve(count);
    if (count > size_) std::fill(end(), begin() + count, value);
    size_ = count;
  }
  // The inserted values must not come from this vector.
  template <std::forward_iterator Iterator>
  void insert(const T* before, Iterator first, Iterator last) {
    const ptrdiff_t place = before - begin();
    const auto count = std::distance(first, last);
    reserve(size_ + count);
    std::copy_backward(begin() + place, end(), end() + count);
    std::copy(first, last, begin() + place);
    size_ += count;
  }
  void eraseFrom(const T* first) { size_ = first - begin(); }

 private:
  static constexpr uint32_t kFew = 16 / sizeof(T);

  void swap(SmallVector& other) noexcept {
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(storage_, other.storage_);
  }
  void reserve(size_t count) {
    if (count <= capacity_) return;
    SmallVector larger;
    larger.storage_.many = new T[2 * count];
    larger.capacity_ = 2 * count;
    larger.size_ = size_;
    std::copy(begin(), end(), larger.storage_.many);
    swap(larger);
  }

  uint32_t size_ = 0;
  uint32_t capacity_ = kFew;
  union Storage {
    Storage() : few{} {}
    T few[kFew];
    T* many;
  } storage_;
};

}  // namespace heddle::sim::decode
