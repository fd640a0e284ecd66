// wmma in every shape, type and layout, and ldmatrix, stmatrix and movmatrix.
#include <cuda_bf16.h>
#include <mma.h>

#include <type_traits>

#include "expect.h"

using namespace nvcuda::wmma;

// Larger than any side, and than the 16 bytes that a stride must be a multiple of.
constexpr int kStride = 48;
constexpr int kCount = kStride * kStride;

template <int M, int N, int K, class In, class Stored, class Sum, class ALayout, class BLayout>
__global__ void multiply(const Stored* a, const Stored* b, Sum* sums, layout_t cLayout,
                         layout_t dLayout) {
  __shared__ __align__(32) Stored sharedB[kCount];
  for (int i = threadIdx.x; i < kCount; i += warpSize) sharedB[i] = b[i];
  __syncwarp();
  fragment<matrix_a, M, N, K, In, ALayout> aFragment;
  fragment<matrix_b, M, N, K, In, BLayout> bFragment;
  fragment<accumulator, M, N, K, Sum> sum;
  load_matrix_sync(aFragment, a, kStride);
  load_matrix_sync(bFragment, sharedB, kStride);
  load_matrix_sync(sum, sums, kStride, cLayout);
  mma_sync(sum, aFragment, bFragment, sum);
  store_matrix_sync(sums + kCount, sum, kStride, dLayout);
}

template <class T>
T* randomMatrices(int count) {
  T* values = managed<T>(count * kCount);
  for (int i = 0; i < count * kCount; ++i) values[i] = T(smallNumber());
  return values;
}

template <class T>
double at(const T* matrix, bool byRow, int row, int column) {
  return float(matrix[byRow ? row * kStride + column : column * kStride + row]);
}

template <int M, int N, int K, class In, class Stored, class Sum, bool kByRow>
void checkLayout(const char* name) {
  using ALayout = std::conditional_t<kByRow, row_major, col_major>;
  const Stored* a = randomMatrices<Stored>(1);
  const Stored* b = randomMatrices<Stored>(1);
  Sum* sums = randomMatrices<Sum>(2);
  multiply<M, N, K, In, Stored, Sum, ALayout, ALayout><<<1, 32>>>(
      a, b, sums, kByRow ? mem_row_major : mem_col_major, kByRow ? mem_col_major : mem_row_major);
  finishKernel();
  for (int i = 0; i < M * N; ++i) {
    double expected = at(sums, kByRow, i / N, i % N);
    for (int k = 0; k < K; ++k) expected += at(a, kByRow, i / N, k) * at(b, kByRow, k, i % N);
    expectEqual(name, i, at(sums + kCount, !kByRow, i / N, i % N), expected);
  }
}

template <int M, int N, int K, class In, class Sum, class Stored = In>
void checkShape(const char* name) {
  checkLayout<M, N, K, In, Stored, Sum, true>(name);
  checkLayout<M, N, K, In, Stored, Sum, false>(name);
}

template <class In, class Sum>
void checkType(const char* name) {
  checkShape<16, 16, 16, In, Sum>(name);
  checkShape<32, 8, 16, In, Sum>(name);
  checkShape<8, 32, 16, In, Sum>(name);
}

__global__ void multiplySubBytes(const unsigned* a, const unsigned* b, int* sums) {
  fragment<matrix_a, 8, 8, 32, experimental::precision::s4, row_major> aNibbles;
  fragment<matrix_b, 8, 8, 32, experimental::precision::s4, col_major> bNibbles;
  fragment<accumulator, 8, 8, 32, int> products;
  load_matrix_sync(aNibbles, a, 64);
  load_matrix_sync(bNibbles, b, 64);
  fill_fragment(products, 0);
  mma_sync(products, aNibbles, bNibbles, products);
  store_matrix_sync(sums, products, 8, mem_row_major);

  fragment<matrix_a, 8, 8, 128, experimental::precision::b1, row_major> aBits;
  fragment<matrix_b, 8, 8, 128, experimental::precision::b1, col_major> bBits;
  fragment<accumulator, 8, 8, 128, int> counts;
  load_matrix_sync(aBits, a, 256);
  load_matrix_sync(bBits, b, 256);
  fill_fragment(counts, 0);
  bmma_sync(counts, aBits, bBits, counts, experimental::bmmaBitOpAND);
  store_matrix_sync(sums + 64, counts, 8, mem_row_major);
}

void checkSubBytes() {
  unsigned* words = managed<unsigned>(128);
  for (int i = 0; i < 128; ++i) words[i] = std::rand() * 2654435761U;
  int* sums = managed<int>(128);
  multiplySubBytes<<<1, 32>>>(words, words + 64, sums);
  finishKernel();
  for (int i = 0; i < 64; ++i) {
    int products = 0;
    int count = 0;
    for (int word = 0; word < 4; ++word) {
      const unsigned a = words[i / 8 * 8 + word];
      const unsigned b = words[64 + i % 8 * 8 + word];
      for (int shift = 0; shift < 32; shift += 4)
        products += (int(a << shift) >> 28) * (int(b << shift) >> 28);
      count += __builtin_popcount(a & b);
    }
    expectEqual("s4", i, sums[i], products);
    expectEqual("b1", i, sums[64 + i], count);
  }
}

__global__ void showAccumulator(const float* matrix, float* held) {
  fragment<accumulator, 16, 16, 16, float> sum;
  load_matrix_sync(sum, matrix, 16, mem_row_major);
  for (int i = 0; i < 8; ++i) held[threadIdx.x * 8 + i] = sum.x[i];
}

void checkAccumulatorLayout() {
  float* values = managed<float>(512);
  for (int i = 0; i < 256; ++i) values[i] = i;
  showAccumulator<<<1, 32>>>(values, values + 256);
  finishKernel();
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < 8; ++i) {
      const int row = lane / 4 + i / 2 % 2 * 8;
      const int column = lane % 4 * 2 + i % 2 + i / 4 * 8;
      expectEqual("accumulator layout", lane, values[256 + lane * 8 + i], row * 16 + column);
    }
  }
}

// Line i of the tiles is line 31 - i of shared memory.
__global__ void moveTiles(unsigned* held, unsigned short* stored) {
  __shared__ __align__(16) unsigned short lines[32][8];
  const int lane = threadIdx.x;
  for (int i = 0; i < 8; ++i) lines[31 - lane][i] = lane * 8 + i;
  __syncwarp();
  const unsigned line = __cvta_generic_to_shared(lines[31 - lane]);
  unsigned r[7];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(line)
               : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.b16 {%0, %1}, [%2];"
               : "=r"(r[4]), "=r"(r[5])
               : "l"(lines[31 - lane])
               : "memory");
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(r[6]) : "r"(r[2]));
  for (int i = 0; i < 7; ++i) held[i * 32 + lane] = r[i];
  __syncwarp();
  asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};"
               :
               : "r"(line), "r"(r[2]), "r"(r[3])
               : "memory");
  __syncwarp();
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0+-256], {%1};"
               :
               : "r"(line), "r"(r[0])
               : "memory");
  __syncwarp();
  for (int i = 0; i < 8; ++i) stored[lane * 8 + i] = lines[31 - lane][i];
}

void checkTileMoves() {
  unsigned* held = managed<unsigned>(7 * 32);
  unsigned short* stored = managed<unsigned short>(256);
  moveTiles<<<1, 32>>>(held, stored);
  finishKernel();
  const auto transposed = [](int i) { return i / 64 * 64 + i % 8 * 8 + i / 8 % 8; };
  for (int i = 0; i < 7 * 64; ++i) {
    expectEqual("ldmatrix and movmatrix", i, held[i / 2] >> (i % 2 * 16) & 0xffff,
                i < 256 ? i : transposed(i - 256));
  }
  for (int i = 0; i < 256; ++i) {
    expectEqual("stmatrix", i, stored[i], i < 128 ? transposed(i + 128) : (i < 192 ? i - 128 : i));
  }
}

int main() {
  checkType<half, float>("f16 into f32");
  checkType<half, half>("f16 into f16");
  checkType<__nv_bfloat16, float>("bf16");
  checkType<signed char, int>("s8");
  checkShape<16, 16, 16, unsigned char, int>("u8");
  checkShape<16, 16, 8, precision::tf32, float, float>("tf32");
  checkShape<8, 8, 4, double, double>("f64");
  checkSubBytes();
  checkAccumulatorLayout();
  checkTileMoves();
  return verdict();
}
