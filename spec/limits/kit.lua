-- What the cases share.
require "mw"

local kit = {}

kit.ONE_WORKER = { workers = 1 }

function kit.echo(...) return ... end

function kit.equal(expected, found)
  if expected == found then return end
  error(("expected %.200s, found %.200s"):format(tostring(expected), tostring(found)), 2)
end

-- The list of make(1) to make(count).
function kit.list(count, make)
  local list = {}
  for i = 1, count do list[i] = (make or kit.echo)(i) end
  return list
end

-- The text `count` times, with "@" for the round's number and "^" for the one before.
function kit.rounds(count, text)
  local numbers = {}
  return table.concat(kit.list(count, function(i)
    numbers["@"], numbers["^"] = i, i - 1
    return (text:gsub("[@^]", numbers))
  end))
end

function kit.read(name)
  local file <close> = assert(io.open(name, "rb"))
  return file:read("a")
end

-- Runs the `mw` command in this process, so that its memory counts, and returns what it wrote.
function kit.mw(...)
  io.output("written")
  local status = require("mw.cli").main { ... }
  io.output():close()
  io.output(io.stdout)
  if status ~= 0 then
    local said = kit.read(".stderr")
    error(said:sub(1, 900) .. said:sub(901):sub(-900), 0)
  end
  return kit.read("written")
end

-- Checks a workflow's file, which must have these counts.
function kit.check(name, tasks, edges)
  local found_tasks, found_edges = kit.mw("check", name):match("tasks +(%d+)\nedges +(%d+)")
  kit.equal(tasks, tonumber(found_tasks))
  kit.equal(edges, tonumber(found_edges))
end

return kit
