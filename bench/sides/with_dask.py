"""Dask's side: two worker processes of one thread each, with no dashboard."""

import logging

from distributed import Client, LocalCluster

from python import main, seconds

# It would need minutes for as many tasks as the other sides run.
MOST_SUBMITS = 1000
MOST_ROUND_TRIPS = 50


def identity(value):
    return value


def new_cluster():
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=logging.ERROR,
    )


def measure_submit(size):
    inputs = list(range(1, min(size, MOST_SUBMITS) + 1))
    with new_cluster() as cluster, Client(cluster) as client:

        def work():
            return client.gather([client.submit(identity, i, pure=False) for i in inputs])

        return len(inputs) / seconds(inputs, work) / 1e3


def measure_round_trip(size):
    size = min(size, MOST_ROUND_TRIPS)
    with new_cluster() as cluster, Client(cluster) as client:

        def work():
            return sum(client.submit(identity, i, pure=False).result() for i in range(1, size + 1))

        return seconds(size * (size + 1) // 2, work) / size * 1e6


if __name__ == "__main__":
    main(globals())
