-- The weights of the cost functions, as `bench/calibrate.lua fit` writes them.
---@type table<mw.Objective, table<string, table<string, number>>>
return {
  throughput = {
    ["round-robin"] = {
      link_variability = 33.4, load_variability = 14.2, master_load = 14.6, mismatch = 10.4,
      overhead = 2.13, spare_workers = 0.0889, speed_variability = 11.2, time_variability = 2.6,
    },
    ["load-balancing"] = {
      link_variability = 33.4, master_load = 14.4, mismatch = 10.4, overhead = 2.13,
      spare_workers = 0.0889, speed_variability = 4.01, time_variability = 2.6,
    },
    ["fastest"] = {
      estimate_error = 3.37, link_variability = 17.5, master_load = 14.4, overhead = 3.57,
      spare_workers = 1.23, speed_variability = 1.91,
    },
    ["planned"] = {
      estimate_error = 4.03, link_variability = 14.9, load_variability = 4.5, master_load = 21.9,
      mismatch = 0.205, overhead = 2.13, spare_workers = 2.09,
    },
  },
  latency = {
    ["round-robin"] = {
      estimate_error = 1.04, load_variability = 0.616, master_load = 40.1, mismatch = 0.0852,
      overhead = 7.68, spare_workers = 15.4, speed_variability = 3.02,
    },
    ["load-balancing"] = {
      load_variability = 0.616, master_load = 39.3, overhead = 7.68, spare_workers = 6.8,
      speed_variability = 2.04,
    },
    ["fastest"] = {
      estimate_error = 0.106, master_load = 39.3, overhead = 7.68, speed_variability = 0.64,
      time_variability = 0.0508,
    },
    ["planned"] = {
      estimate_error = 0.513, master_load = 59.7, overhead = 7.68, spare_workers = 0.863,
      speed_variability = 0.502, time_variability = 0.0756,
    },
  },
  deadline = {
    ["load-balancing"] = {
      link_variability = 0.0168, master_load = 4.44, overhead = 2, spare_workers = 0.654,
      speed_variability = 0.296,
    },
    ["fastest"] = {
      master_load = 4.45, overhead = 2, speed_variability = 0.0499,
    },
    ["planned"] = {
      master_load = 4.68, overhead = 2.08,
    },
  },
}
