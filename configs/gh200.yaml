# The GPU of NVIDIA's GH200, with 96 GB of HBM3.
extends: h200

name: NVIDIA GH200 480GB

dram:
  size: 96 GiB                    # published
  clock: 2619 MHz                 # assumed
  latency: 141 ns                 # fitted
  refresh_duration: 60 ns         # fitted
