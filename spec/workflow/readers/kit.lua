-- Loads workflows from text, and puts graphs into forms that can be compared.
require "mw" -- first, so that its parts are not loaded a second time
local folder = require "spec.support.folder"
local load = require "mw.workflow.load"
local problem = require "mw.reading.problem"
local program = require "spec.support.program"
local uv = require "spec.support.uv"

local kit = {}

local MW = assert(uv.fs_realpath("lua/bin/mw"))

-- Figure 2 of GRAND, with what follows the last "+" and the extension of its programs.
function kit.figure(separator, extension)
  return ([[
graph loosely-coupled
OUTPUT = ""
foreach ${TASK} in 1..5 {
  task ${TASK} ${TASK}.EXT -i ${TASK}.in -o ${TASK}.out
  OUTPUT = ${OUTPUT} + ${TASK}.out + SEPARATOR
}
task 6 6.EXT -i ${OUTPUT} -o data.out
transient ${OUTPUT}
]]):gsub("%u+", { EXT = extension, SEPARATOR = separator })
end

-- The graph, or nil and the message without the folder. `others` are files to put beside it.
function kit.try(name, source, others)
  local dir <close> = folder.new()
  for other, text in pairs(others or {}) do dir:write(other, text) end
  local graph, message = problem.catch(load.file, dir:write(name, source))
  return graph, message and message:gsub(dir.path:gsub("%p", "%%%0") .. "/", "")
end

function kit.load(name, source, others) return assert(kit.try(name, source, others)) end

function kit.refusal(name, source)
  local graph, message = kit.try(name, source)
  assert(not graph, "it was accepted")
  return message
end

function kit.names(list)
  local names = {}
  for i, each in ipairs(list) do names[i] = each.name end
  return names
end

-- All that a graph says, apart from where its file was.
function kit.essence(graph)
  local function plain(value)
    if type(value) == "string" then return graph:show(value) end
    if type(value) ~= "table" then return value end
    local copy = {}
    for key, inner in pairs(value) do
      if key == "parents" or key == "children" then
        copy[key] = kit.names(inner)
      elseif key ~= "where" and key ~= "folder" and key ~= "awaits" then
        copy[key] = plain(inner)
      end
    end
    return copy
  end
  local transients = {}
  for file in pairs(graph.transients) do transients[graph:show(file)] = true end
  return plain { graph.steps, graph.monitors, graph.finals, transients, graph.hint }
end

-- Runs the command in the folder.
function kit.mw(dir, ...) return program.run({ program.LUA, MW, ... }, { cwd = dir.path }) end

return kit
