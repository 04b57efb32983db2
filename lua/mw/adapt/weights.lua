-- The weights of the cost functions, as `bench/calibrate.lua fit` writes them.
---@type table<mw.Objective, table<string, table<string, number>>>
return {
  throughput = {
    ["round-robin"] = {
      batching = 2.11, link_variability = 10.7, load_variability = 2, master_load = 20.9,
      mismatch = 11.6, overhead = 2.81, selection = 14.9, spare_workers = 2.83,
      speed_variability = 5.31, time_variability = 5.89,
    },
    ["load-balancing"] = {
      batching = 2.11, link_variability = 6.78, master_load = 15.8, mismatch = 11.6,
      overhead = 2.81, selection = 14.4, spare_workers = 2.83, speed_variability = 5.31,
      time_variability = 2.9,
    },
    ["fastest"] = {
      batching = 1.01, estimate_error = 3.27, link_variability = 6.73, load_variability = 1.65,
      master_load = 16.3, overhead = 2.81, selection = 14.4, speed_variability = 3.03,
    },
    ["planned"] = {
      estimate_error = 3.49, link_variability = 6.38, load_variability = 2.11, master_load = 16.3,
      overhead = 2.81, selection = 22, spare_workers = 1.71, speed_variability = 0.992,
    },
  },
  latency = {
    ["round-robin"] = {
      batching = 3.2, estimate_error = 0.517, load_variability = 0.882, master_load = 102,
      mismatch = 1.84, overhead = 24.3, selection = 25.2, spare_workers = 12.1,
      speed_variability = 2.54,
    },
    ["load-balancing"] = {
      batching = 2.84, load_variability = 0.882, master_load = 102, overhead = 24.3,
      selection = 24.3, spare_workers = 4.77, speed_variability = 1.57,
    },
    ["fastest"] = {
      batching = 0.198, estimate_error = 0.0873, load_variability = 0.504, master_load = 103,
      overhead = 24.3, selection = 24.3, speed_variability = 0.276,
    },
    ["planned"] = {
      batching = 0.421, estimate_error = 0.544, load_variability = 1.05, master_load = 110,
      overhead = 24.3, selection = 40.7, spare_workers = 0.618, speed_variability = 0.417,
    },
  },
  deadline = {
    ["load-balancing"] = {
      batching = 1.04, link_variability = 0.893, master_load = 2.28, selection = 4.21,
      spare_workers = 0.311, speed_variability = 0.33,
    },
    ["fastest"] = {
      batching = 0.97, link_variability = 0.833, load_variability = 0.0954, master_load = 2.28,
      selection = 4.21, speed_variability = 0.0666,
    },
    ["planned"] = {
      batching = 0.526, link_variability = 1.06, load_variability = 0.231, master_load = 3.27,
      selection = 4.53,
    },
  },
}
