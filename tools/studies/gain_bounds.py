"""Loose upper bounds on the share of a kernel's time that doubling each resource can save.

Doubling a resource saves about half of the time in which it is used or waited for. The bounds
allow half as much again, and let the experiment skip the runs that cannot have the best gain."""

from typing import Any

from doubled_gpus import nanoseconds

MOST_SAVED = 0.75
# Rows that must be opened and turns of the bus keep DRAM busy for longer than its transfers take.
LEAST_DRAM_EFFICIENCY = 0.5


def total(entries: list[dict[str, Any]], *keys: str) -> float:
    return float(sum(entry.get(key, 0) for entry in entries for key in keys))


def gain_bounds(statistics: dict[str, Any], launches: list[dict[str, Any]]) -> dict[str, float]:
    peaks, launch = statistics["peaks"], statistics["config"]["launch"]
    time = total(launches, "time_ns", "launch_overhead_ns")
    cycle = 1e9 / peaks["sm_clock_hz"]
    active = total(launches, "active_sm_cycles")
    slots = active * peaks["issued_uops_per_sm_cycle"]
    states = [each["warp_states"] for each in launches]
    # Warps at a barrier wait for whatever holds up the others.
    working = total(launches, "warp_cycles") - total(states, "barrier")

    def waiting(*names: str) -> float:
        return total(states, *names) / working

    start_up = nanoseconds(launch["setup"]) + cycle * launch["start_cycles"]
    waves = sum(1 + each["blocks"] / each["blocks_per_sm"] / peaks["sm_count"] for each in launches)
    starting = total(launches, "blocks") * nanoseconds(launch["block_interval"])
    dram_seconds = total(launches, "dram_read_bytes", "dram_write_bytes") / (
        peaks["dram_bytes_per_second"] * LEAST_DRAM_EFFICIENCY
    )
    sectors = total(launches, "l2_read_sectors", "l2_merged_sectors", "l2_write_sectors")
    sectors += total(launches, "l2_atomic_sectors")
    issue = total(launches, "issued_uops") / slots
    units = [each["unit_cycles"] for each in launches]
    in_use = {
        "launch": (len(launches) * start_up + total(launches, "launch_overhead_ns")) / time,
        "block rate": (starting + waves * cycle * launch["block_latency"]) / time,
        "DRAM": 1e9 * dram_seconds / time,
        # An SM's narrowest port carries a sector in each cycle.
        "L2": max(sectors / active, cycle * total(launches, "l2_busiest_cycles") / time),
        "atomics": float(total(launches, "atomic_requests") > 0),
        "issue and L1": max(issue, total(launches, "load_store_passes") / active),
        "memory latency": waiting("long_scoreboard", "memory_throttle", "fence", "branch"),
        "shared latency": waiting("short_scoreboard"),
        "arithmetic latency": waiting("dependency"),
        "branch latency": waiting("branch"),
        "barrier latency": total(states, "barrier") / total(launches, "warp_cycles"),
    } | {unit: total(units, unit) / slots for unit in units[0]}
    return {resource: MOST_SAVED * share for resource, share in in_use.items()}
