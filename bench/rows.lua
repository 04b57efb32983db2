-- What is measured, against which peers, and the targets.

---@class Target
---@field at_least? number
---@field at_most? number
---@field peer? string bounds mwlua's figure over this peer's; without it, the figure itself

---@class BenchRow
---@field name string also the name of the measurement on each side
---@field about string
---@field unit string
---@field size integer passed to every side, so that all do the same work
---@field peers string[]
---@field base? { name: string, size: integer } another measurement of mwlua, as the peer "base"
---@field target? Target
---@field script? string in sides/, in place of mwlua's usual one
---@field once? boolean slow, and little moved by a noisy machine, so one round is enough

---@type BenchRow[]
return {
  { name = "submit", about = "no-op submit, then get of each",
    unit = "k/s", size = 100000, peers = { "luv", "Lanes", "Dask" },
    target = { at_least = 2, peer = "luv" } },
  { name = "map", about = "no-op map of a million items",
    unit = "M/s", size = 1000000, peers = { "Pool" },
    target = { at_least = 3, peer = "Pool" } },
  { name = "round_trip", about = "one task at a time",
    unit = "us", size = 1000, peers = { "luv", "Lanes", "Pool", "Dask" },
    target = { at_most = 0.5, peer = "luv" } },
  { name = "map_efficiency", about = "10 us tasks by map: serial CPU time over twice the wall time",
    unit = "%", size = 20000, peers = { "Pool" },
    target = { at_least = 95 } },
  { name = "submit_efficiency", about = "the same by submit",
    unit = "%", size = 20000, peers = { "luv" },
    target = { at_least = 85 } },
  { name = "floats", about = "echo of 100,000 floats, counted once at 8 bytes a float",
    unit = "MB/s", size = 100000, peers = { "luv", "Pool" },
    target = { at_least = 1, peer = "luv" } },
  { name = "string", about = "echo of a 1 MiB string, counted once",
    unit = "MB/s", size = 1 << 20, peers = { "luv", "Pool" },
    target = { at_least = 1, peer = "luv" } },
  { name = "codec", about = "CPU time to encode and decode 10,000 records",
    unit = "ms", size = 10000, peers = { "pickle", "cjson" },
    target = { at_most = 1, peer = "pickle" } },
  { name = "start", about = "start, one result, exit",
    unit = "ms", size = 5, peers = { "luv", "Pool" },
    target = { at_most = 2.5, peer = "luv" } },
  { name = "command", about = "`true` as a command",
    unit = "/s", size = 1000, peers = { "make", "WQ" },
    target = { at_least = 0.9, peer = "make" } },
  { name = "checkpoint", about = "no-op submit with a checkpoint; the base has none",
    unit = "k/s", size = 100000, peers = { "base" }, base = { name = "submit", size = 100000 },
    target = { at_least = 0.5, peer = "base" } },
  { name = "reopen", about = "a map of a million stored results, from opening; the base wrote them",
    unit = "ms", size = 1000000, peers = { "base" }, base = { name = "store", size = 1000000 },
    target = { at_most = 2, peer = "base" } },
  { name = "queue", about = "time a task with 10^6 queued; the base has 10^4",
    unit = "us", size = 1000000, peers = { "base" }, base = { name = "queue", size = 10000 },
    target = { at_most = 2, peer = "base" } },
  { name = "groups", about = "time a task with 10^5 queued in 10^4 groups; the base has 10 groups",
    unit = "us", size = 10000, peers = { "base" }, base = { name = "groups", size = 10 },
    target = { at_most = 2, peer = "base" } },
  { name = "workflow", about = "CPU time to load 10^5 tasks of GRID-ADL; the base has 10^4",
    unit = "ms", size = 100000, peers = { "base" }, base = { name = "workflow", size = 10000 },
    target = { at_most = 15, peer = "base" }, script = "workflow.lua", once = true },
  { name = "memory", about = "master's resident memory a queued task, with its future",
    unit = "B", size = 100000, peers = { "Pool", "luv" },
    target = { at_most = 300 }, once = true },
  { name = "item_memory", about = "master's peak memory an item of a map, with its result",
    unit = "B", size = 1000000, peers = {},
    target = { at_most = 32 }, once = true },
  -- Flat, with room for the allocator's drift: a leak of one byte a task would show as 9 MB.
  { name = "stream", about = "growth of all processes from task 10^6 to 10^7 of an imap",
    unit = "MB", size = 10000000, peers = {},
    target = { at_most = 4 }, once = true },
  { name = "idle", about = "share of a core that an idle pool uses, master and workers",
    unit = "%", size = 3, peers = {},
    target = { at_most = 1 }, once = true },
  { name = "recovery", about = "from SIGKILL of a busy worker until its task runs again",
    unit = "ms", size = 3, peers = {},
    target = { at_most = 100 } },
  { name = "crowd_submit", about = "no-op submit on 1,000 remote workers; the base has two",
    unit = "k/s", size = 1000, peers = { "base" }, base = { name = "crowd_submit", size = 2 },
    script = "cluster.lua", once = true },
  { name = "crowd_map", about = "no-op map on the same",
    unit = "M/s", size = 1000, peers = { "base" }, base = { name = "crowd_map", size = 2 },
    script = "cluster.lua", once = true },
  { name = "crowd_efficiency", about = "share of their time that they spend on tasks of 0.5 s",
    unit = "%", size = 1000, peers = { "base" }, base = { name = "crowd_efficiency", size = 2 },
    script = "cluster.lua", once = true },
  { name = "crowd_memory", about = "master's resident memory for each of them",
    unit = "kB", size = 1000, peers = {}, script = "cluster.lua", once = true },
  { name = "crowd_idle", about = "share of a core that their master uses while they are idle",
    unit = "%", size = 1000, peers = {}, script = "cluster.lua", once = true },
}
