module: bounds.cu
buffers:
  in: {type: f32, count: 4194304}
  out: {type: f32, count: 1048576}
launches:
  - {kernel: streams, grid: 4096, block: 256, args: [in, out]}
  - {kernel: strides, grid: 264, block: 256, args: [in, out]}
  - {kernel: multiplies, grid: 132, block: 512, args: [out, 0.5]}
  - {kernel: chases, grid: 132, block: 32, args: [in, out]}
  - {kernel: chains, grid: 132, block: 32, args: [out, 0.5]}
  - {kernel: waits, grid: 132, block: 512, args: [out, 0.5]}
  - {kernel: contends, grid: 264, block: 256, args: [out, 1]}
  - {kernel: sums, grid: 132, block: 256, args: [out]}
  - {kernel: retries, grid: 132, block: 256, args: [out]}
  - {kernel: alone, grid: 2, block: 128, args: [out, 0.5]}
  - {kernel: lags, grid: 264, block: 32, args: [out, 0.5]}
  - {kernel: idles, grid: 1, block: 32, args: [], repeat: 3}
  - {kernel: swarms, grid: 20000, block: 32, args: []}
