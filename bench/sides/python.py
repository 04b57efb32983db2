"""Python's side: multiprocessing.Pool(2) and pickle, as in measure.lua and workload.lua."""

import math
import multiprocessing
import os
import pickle
import statistics
import sys
import time

MIN_SECONDS = 0.4
MIN_CALLS = 2
TASK_SECONDS = 10e-6


def new_pool():
    # Forking is Pool's fastest way to start, though not the default in every version.
    return multiprocessing.get_context("fork").Pool(2)


def check(actual, expected):
    if actual != expected:
        raise AssertionError("wrong result")


def seconds(expected, work, clock=time.perf_counter):
    """The mean time of work() after one call to warm up. Results are checked off the clock."""
    check(work(), expected)
    total = calls = 0
    deadline = clock() + MIN_SECONDS
    while calls < MIN_CALLS or clock() < deadline:
        start = clock()
        result = work()
        total += clock() - start
        calls += 1
        check(result, expected)
    return total / calls


def identity(value):
    return value


def busy(steps):
    total = 0
    for i in range(1, steps + 1):
        total += i
    return total


def busy_seconds(steps, calls):
    """The serial CPU time of one call."""
    start, cpu_start = time.perf_counter(), time.process_time()
    for _ in range(calls):
        busy(steps)
    return min(time.process_time() - cpu_start, time.perf_counter() - start) / calls


def echo_seconds(value):
    with new_pool() as pool:
        return seconds(value, lambda: pool.apply(identity, (value,)))


def resident():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def measure_map(size):
    with new_pool() as pool:
        inputs = list(range(1, size + 1))
        return size / seconds(inputs, lambda: pool.map(identity, inputs)) / 1e6


def measure_round_trip(size):
    with new_pool() as pool:

        def work():
            return sum(pool.apply(identity, (i,)) for i in range(1, size + 1))

        return seconds(size * (size + 1) // 2, work) / size * 1e6


def measure_map_efficiency(size):
    trial = statistics.median(busy_seconds(300, 500) for _ in range(15))
    steps = math.ceil(300 * TASK_SECONDS / trial)
    inputs, results = [steps] * size, [steps * (steps + 1) // 2] * size
    with new_pool() as pool:
        check(pool.map(busy, inputs), results)
        samples = []
        for _ in range(5):
            serial = size * busy_seconds(steps, size // 4)
            start = time.perf_counter()
            actual = pool.map(busy, inputs)
            samples.append(100 * serial / (2 * (time.perf_counter() - start)))
            check(actual, results)
        return statistics.median(samples)


def measure_floats(size):
    return 8 * size / echo_seconds([i / 7 for i in range(1, size + 1)]) / 1e6


def measure_string(size):
    return size / echo_seconds(os.urandom(size)) / 1e6


def measure_codec(size):
    records = [
        {"id": i, "name": f"item{i}", "score": i + 0.25, "active": i % 2 == 0, "tags": ["a", "b"]}
        for i in range(1, size + 1)
    ]

    def work():
        return pickle.loads(pickle.dumps(records, pickle.HIGHEST_PROTOCOL))

    return seconds(records, work, time.process_time) * 1e3


def measure_memory(size):
    # A Pool cannot have no workers, so these wait at a gate while the tasks queue up.
    context = multiprocessing.get_context("fork")
    gate = context.Event()
    with context.Pool(2, initializer=gate.wait) as pool:
        futures = [None] * size
        pool.apply_async(identity, (0,))
        before = resident()
        for i in range(size):
            futures[i] = pool.apply_async(identity, (i,))
        used = resident() - before
        gate.set()
        check([future.get() for future in futures], list(range(size)))
        return used / size


def main(names):
    """Runs the measurement that the command line names, NAME SIZE, and prints its figure."""
    print(names["measure_" + sys.argv[1]](int(sys.argv[2])))


if __name__ == "__main__":
    main(globals())
