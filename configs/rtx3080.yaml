# NVIDIA GeForce RTX 3080, 10 GB.
extends: rtx3090

name: NVIDIA GeForce RTX 3080

sm:
  count: 68                       # published
  clock: 1710 MHz                 # published

l2:
  size: 5 MiB                     # published
  slices: 40                      # assumed: two for each DRAM channel

dram:
  size: 10 GiB                    # published
  clock: 9501 MHz                 # published
  channels: 20                    # published
