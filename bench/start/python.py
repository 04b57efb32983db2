"""The whole program that the "start" row times for multiprocessing.Pool."""

import multiprocessing


def double(x):
    return 2 * x


with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.apply(double, (21,)))
