-- The scenarios, and the faults that each is swept with.
--
--   script, args   a file in scripts/
--   answer         what it must print, if it prints any
--   prints         a task's output must come with the answer
--   most           a first run with this in MOST leaves the files that each trial starts from
--   stays_put      those name their folder, so each trial has a first run of its own
--   files          more of those
--   spoil          changes them
--   outputs        by path: what a file may hold, if it exists
--   kept           results that the checkpoint has to begin with; the trial then ends in a rerun
--   may_wait       it may say what fails and wait, and must go on once that is over
--   memory, disk   the processes in which these fail
local LOCAL, REMOTE = { "master", "worker" }, { "master", "station", "slot" }
local TCP, FILES = "tcp://127.0.0.1:0", "files://link"

local INPUT = { ["in.txt"] = "some text", ["out.txt"] = "old", ["tree/leaf"] = "old" }
local OUTPUTS = { ["out.txt"] = { "old", "SOME TEXT" }, ["tree/leaf"] = { "old", "some text" } }

local CALLS, MAPS, ACTORS = "1005\t1009\t1\t7", "5550\t1000\t50\t50", "202\ttrue"
local COMMANDS, RESUME = "fine\tSOME TEXT\tsome text", "91\t6\twwwwww"

local function append_noise(bytes) return bytes .. "this is no record at all" end
local function tear(bytes) return bytes .. bytes:sub(13, 30) end

return {
  { name = "calls", answer = CALLS, prints = true, memory = LOCAL },
  { name = "calls-ipc", script = "calls", args = { "ipc" }, answer = CALLS, memory = LOCAL },
  {
    name = "calls-inline", script = "calls", args = { "inline" }, answer = CALLS,
    memory = { "master" },
  },
  { name = "maps", answer = MAPS, memory = LOCAL },
  {
    name = "maps-planned", script = "maps", args = { "inline", "planned" }, answer = MAPS,
    memory = { "master" },
  },
  { name = "nested", answer = "21\t90", memory = LOCAL },
  { name = "actors", answer = ACTORS, memory = LOCAL },
  { name = "team", answer = "3\t3", memory = LOCAL },
  {
    name = "commands", answer = COMMANDS, files = INPUT, outputs = OUTPUTS,
    memory = LOCAL, disk = LOCAL,
  },
  {
    name = "commands-remote", script = "commands", args = { TCP }, answer = COMMANDS,
    files = INPUT, outputs = OUTPUTS, memory = REMOTE, disk = { "master", "slot" },
  },
  { name = "resume", answer = RESUME, most = 3, kept = 3, memory = LOCAL, disk = { "master" } },
  { name = "first-run", script = "resume", answer = RESUME, kept = 0, disk = { "master" } },
  {
    name = "repair", script = "resume", answer = RESUME, most = 3, kept = 3, spoil = append_noise,
    memory = { "master" }, disk = { "master" },
  },
  {
    name = "torn", script = "resume", answer = RESUME, most = 3, kept = 3, spoil = tear,
    disk = { "master" },
  },
  {
    name = "driver", answer = "21\t11\t6", most = 5, kept = 5, memory = LOCAL, disk = { "master" },
  },
  {
    name = "workflow", answer = "18", most = 1, kept = 1, stays_put = true,
    files = { ["in.txt"] = "some text" },
    outputs = { ["out.txt"] = { "SOME TEXT" } }, memory = LOCAL, disk = LOCAL,
  },
  {
    name = "remote", args = { TCP }, answer = "72000\tafar\t3\twitness", prints = true,
    memory = REMOTE,
  },
  {
    name = "remote-files", script = "remote", args = { FILES }, answer = "72000\tafar\t3\twitness",
    may_wait = true, memory = { "master", "station" }, disk = { "master", "station" },
  },
}
