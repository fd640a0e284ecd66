# NVIDIA A100 PCIe, 40 GB.
extends: a100

name: NVIDIA A100-PCIE-40GB

dram:
  size: 40 GiB                    # published
  clock: 1215 MHz                 # published
  latency: 152 ns                 # fitted
  refresh_duration: 320 ns        # fitted
