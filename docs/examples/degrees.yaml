plugins: next_line.so
grid:
  l1.prefetcher: [none, next_line]
  l1.prefetcher.degree: [1, 2, 4, 8]
workloads:
  row_sums: {source: row_sums.cu, nvcc: [-arch=sm_90], args: [fast]}
statistics: [cycles, l1_hit_rate, l1.prefetcher.issued, l1.prefetcher.useful]
