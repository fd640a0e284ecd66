# NVIDIA H100 PCIe, 80 GB. The H800 PCIe has the same SMs and memory.
extends: h100

name: NVIDIA H100 PCIe

sm:
  count: 114                      # published
  clock: 1755 MHz                 # published

interconnect:
  gpc_bytes_per_cycle: 780 B      # fitted, since a card's SMs may be in seven GPCs or eight

dram:
  clock: 1593 MHz                 # published
  latency: 142 ns                 # fitted

l2:
  latency: 144                    # fitted
