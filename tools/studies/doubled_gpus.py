"""For each resource that a report can name, a config with twice the rate or half the latency."""

import copy
from typing import Any

Config = dict[str, Any]

MEMORY_LATENCIES = (
    "l1.latency interconnect.latency l2.latency l2.far_latency dram.latency dram.activate "
    "dram.precharge sm.fetch_latency constant_cache.miss_latency"
)
SHARED_LATENCIES = "shared.latency shared.cluster_latency constant_cache.latency"
ARITHMETIC_LATENCIES = "sm.bypass_latency sm.guard_latency"
BRANCH_LATENCIES = "sm.taken_branch_latency sm.untaken_branch_latency sm.divergence_latency"
BARRIER_LATENCIES = "sm.barrier_latency sm.barrier_cycles_per_warp"
SM_PORTS = "interconnect.request_bytes_per_cycle interconnect.reply_bytes_per_cycle"
L2_DATA_RATES = "l2.bytes_per_cycle l2.fill_bytes_per_cycle l2.link_bytes_per_cycle"
ATOMIC_INTERVALS = "l2.float_atomic_interval l2.atomic_line_interval"
LAUNCH_COSTS = "launch.overhead launch.graph_overhead launch.setup launch.start_cycles"
# These count cycles of the SMs, beside the latencies and busy times of the machine ops.
IN_SM_CYCLES = (
    f"{SHARED_LATENCIES} {ARITHMETIC_LATENCIES} {BRANCH_LATENCIES} {BARRIER_LATENCIES} "
    "l1.latency interconnect.latency sm.fetch_latency constant_cache.miss_latency "
    "sm.max_fixed_latency sm.starvation_limit launch.start_cycles launch.block_latency"
)


def nanoseconds(time: str) -> float:
    number, unit = time.split()
    return float(number) * {"ps": 1e-3, "ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}[unit]


def number_in(quantity: str) -> float:
    return float(quantity.split()[0])


def scaled(value: int | str, factor: float) -> int | str:
    """Scales a count, or a quantity such as '130 ns'. Only a time may have a fraction."""
    number, _, unit = str(value).partition(" ")
    product = float(number) * factor
    if unit.endswith("s"):
        return f"{product:g} {unit}"
    whole = int(product + 0.5)
    return f"{whole} {unit}" if unit else whole


def scale(config: Config, keys: str, factor: float) -> Config:
    config = copy.deepcopy(config)
    for section, key in (name.split(".") for name in keys.split()):
        config[section][key] = scaled(config[section][key], factor)
    return config


def with_faster_ops(config: Config, slow: bool) -> Config:
    """Halves the latencies that the scoreboard tracks, or else those that stall counts cover."""
    config = copy.deepcopy(config)
    longest_fixed = config["sm"]["max_fixed_latency"]
    for op in config["machine_ops"].values():
        if (op["latency"] > longest_fixed) == slow:
            op["latency"] = scaled(op["latency"], 0.5)
    return config


def with_faster_unit(config: Config, unit: str) -> Config:
    config = copy.deepcopy(config)
    for op in config["machine_ops"].values():
        if unit in op["busy"]:
            op["busy"][unit] = scaled(op["busy"][unit], 0.5)
    return config


def with_faster_pipelines(config: Config) -> Config:
    """An SM issues, and passes through its L1, at a fixed rate per cycle. So this doubles the SMs'
    clock, and gives everything else twice the cycles."""
    config = scale(scale(config, f"sm.clock {IN_SM_CYCLES}", 2), SM_PORTS, 0.5)
    pairs = config["l2"]["clock_pairs"]
    pairs[::2] = [scaled(clock, 2) for clock in pairs[::2]]
    for op in config["machine_ops"].values():
        op["latency"] *= 2
        op["busy"] = {unit: 2 * cycles for unit, cycles in op["busy"].items()}
    return config


def with_faster_l2_clock(config: Config) -> Config:
    """A slice takes a cycle even for the smallest request, so only a faster clock can double a
    rate of the L2. Its latencies stay as they were."""
    config = scale(config, "l2.clock l2.latency l2.far_latency", 2)
    pairs = config["l2"]["clock_pairs"]
    pairs[1::2] = [scaled(clock, 2) for clock in pairs[1::2]]
    return config


def with_faster_l2(config: Config) -> Config:
    config = scale(with_faster_l2_clock(config), f"{SM_PORTS} {ATOMIC_INTERVALS}", 2)
    return scale(config, "l2.atomic_bytes_per_cycle", 0.5)


def with_faster_atomics(config: Config) -> Config:
    """Reads keep their rate, and so do stores of more than a sector."""
    l2 = config["l2"]
    shortest_read = max(l2["smallest_read"], l2["bytes_per_cycle"], key=number_in)
    config = scale(with_faster_l2_clock(config), L2_DATA_RATES, 0.5)
    config["l2"] |= {"smallest_read": shortest_read, "smallest_write": "32 B"}
    return config


def doubled_gpus(config: Config) -> dict[str, Config]:
    return {
        "launch": scale(config, LAUNCH_COSTS, 0.5),
        "block rate": scale(config, "launch.block_interval launch.block_latency", 0.5),
        "DRAM": scale(config, "dram.channels", 2),
        "L2": with_faster_l2(config),
        "atomics": with_faster_atomics(config),
        "issue and L1": with_faster_pipelines(config),
        "memory latency": scale(config, MEMORY_LATENCIES, 0.5),
        "shared latency": with_faster_ops(scale(config, SHARED_LATENCIES, 0.5), slow=True),
        "arithmetic latency": with_faster_ops(scale(config, ARITHMETIC_LATENCIES, 0.5), slow=False),
        "branch latency": scale(config, BRANCH_LATENCIES, 0.5),
        "barrier latency": scale(config, BARRIER_LATENCIES, 0.5),
    } | {unit: with_faster_unit(config, unit) for unit in config["sm"]["units"]}
