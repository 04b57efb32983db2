-- Solves 15-puzzles on every core, kills a worker on the way, and loses nothing.
--
--   lua5.4 demo.lua [FILE.tsv]      (reader.lua describes the file)
package.path = (arg[0]:match("^.*/") or "./") .. "?.lua;" .. package.path

local mw = require "mw"
local generator = require "generator"
local reader = require "reader"
local report = require "report"
local sabotage = require "sabotage"
local solver = require "solver"

---Only the answers go to standard output, so that it is the same in every run.
---@param format string
---@param ... any
local function say(format, ...)
  io.stdout:flush()
  io.stderr:write(format:format(...), "\n")
end

---A task is an ordinary function. What it uses, here `solver`, goes with it to the worker.
---@param tiles Tiles
---@return Answer
local function solve(tiles)
  local length, nodes = solver.solve(tiles)
  local task = mw.current() -- nil outside a worker
  return { length = length, nodes = nodes, attempt = task and task.attempt }
end

---@param puzzles Puzzle[]
---@return Answer[]
local function solve_in_parallel(puzzles)
  local pool <close> = mw.pool {}

  local doomed, victim = sabotage.submit(pool, solve, puzzles[1].tiles)
  say("Killed worker %s (pid %d) while it was solving puzzle %s.", victim.id, victim.pid,
    puzzles[1].id)

  local futures, answers = { doomed }, {}
  for i = 2, #puzzles do futures[i] = pool:submit(solve, puzzles[i].tiles) end
  for i, future in ipairs(futures) do answers[i] = future:get() end

  local stats = pool:stats()
  say("Puzzle %s was solved at attempt %d.", puzzles[1].id, answers[1].attempt)
  say("Tasks done: %d, failed: %d, requeued: %d. Workers lost: %d.", stats.done, stats.failed,
    stats.requeued, stats.workers_lost)
  return answers
end

---@param puzzles Puzzle[]
---@return Answer[]
local function solve_serially(puzzles)
  local answers = {}
  for i, puzzle in ipairs(puzzles) do answers[i] = solve(puzzle.tiles) end
  return answers
end

---@return Puzzle[]? puzzles
---@return string? message
local function choose_puzzles()
  -- With this seed no puzzle is so hard that the run would wait for it alone.
  if #arg == 0 then return generator.puzzles { seed = 252, count = 20, moves = 54 } end
  if #arg == 1 and not arg[1]:find("^%-") then return reader.read(arg[1]) end
  return nil, "usage: lua5.4 demo.lua [FILE.tsv]"
end

local puzzles, message = choose_puzzles()
if not puzzles then
  io.stderr:write(message, "\n")
  os.exit(2)
end

say("Solving in parallel...")
local start = mw.clock()
local answers = solve_in_parallel(puzzles)
local parallel_seconds = mw.clock() - start

say("Solving again in one process, to compare...")
start = mw.clock()
local serial = solve_serially(puzzles)
local serial_seconds = mw.clock() - start

local correct = report.answers(puzzles, answers, serial)
say("Serial %.2f s, parallel %.2f s with start-up and the kill: speed-up %.2fx.", serial_seconds,
  parallel_seconds, serial_seconds / parallel_seconds)
os.exit(correct)
