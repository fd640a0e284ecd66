# NVIDIA A10, which has the RTX 3090's chip with GDDR6.
extends: rtx3090

name: NVIDIA A10

sm:
  count: 72                       # published
  clock: 1695 MHz                 # published

dram:
  clock: 6251 MHz                 # published
  refresh_duration: 550 ns        # fitted; it also stands for the bandwidth that ECC takes

# Unlike a GeForce card, it sums in single precision at the full rate.
machine_ops:
  HMMA: {latency: 33, busy: {tensor: 16}} # published rate
  HMMA_HALF: {latency: 18, busy: {tensor: 8}} # published rate

instructions:
  mma.m16n8k16.f16: [HMMA]
  wmma.mma.f16: [HMMA]
  beside.wmma.mma.f16: [HMMA]
