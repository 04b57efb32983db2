-- A scenario's files, and the marks by which it and its commands signal each other on any host.
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"
local uv = require "spec.support.uv"

local disk = { read = kit.read }

function disk.make_folders(path)
  for stop in (path .. "/"):gmatch("[^/]()/") do
    uv.fs_mkdir(path:sub(1, stop - 1), tonumber("755", 8))
  end
  return path
end

-- `mode` is in octal.
function disk.write(path, text, mode)
  disk.make_folders(path:match("^(.*)/") or ".")
  return kit.write(path, text, mode)
end

function disk.exists(path) return uv.fs_lstat(path) ~= nil end

function disk.runs(path) return assert(uv.fs_stat(path)).mode & tonumber("100", 8) ~= 0 end

-- Calls `visit(name, facts)` for all that is below a folder, which may be changing meanwhile.
function disk.walk(root, visit, prefix)
  local listing = uv.fs_scandir(root)
  for name in listing and uv.fs_scandir_next or next, listing or {} do
    local facts, shown = uv.fs_lstat(root .. "/" .. name), (prefix or "") .. name
    if facts then visit(shown, facts) end
    if facts and facts.type == "directory" then
      disk.walk(root .. "/" .. name, visit, shown .. "/")
    end
  end
end

-- Each file's contents by its name, and the type of anything else. Workflows' folders are left out.
function disk.tree(root)
  root = root or "."
  local found = {}
  disk.walk(root, function(name, facts)
    if (name .. "/"):find("^%.mw/") then return end
    found[name] = facts.type == "file" and kit.read(root .. "/" .. name) or facts.type
  end)
  return found
end

-- The sizes of the files below a folder whose names match, by name.
function disk.sizes(root, pattern)
  local found = {}
  disk.walk(root, function(name, facts)
    if facts.type == "file" and name:find(pattern) then found[name] = facts.size end
  end)
  return found
end

-- The one folder that every host can see.
function disk.common(name) return kit.path("common") .. (name and "/" .. name or "") end

function disk.mark(name) probe.mark(name, nil, disk.common()) end

function disk.marks(name) return probe.marks(name, disk.common()) end

function disk.await_mark(name, position) return probe.await_mark(name, position, disk.common()) end

-- The words that commands have noted since the last call, in order.
function disk.take_notes()
  local words = {}
  for word in (kit.read(disk.common("notes")) or ""):gmatch("%S+") do words[#words + 1] = word end
  os.remove(disk.common("notes"))
  return words
end

-- As one sorted line.
function disk.take_sorted_notes()
  local words = disk.take_notes()
  table.sort(words)
  return table.concat(words, " ")
end

local PROGRAMS = {
  -- mark NAME [NUMBER]: by default the caller's process id.
  mark = 'echo "${2:-$PPID}" >> "$TMPDIR/common/mark-$1"',
  await = 'until [ -s "$TMPDIR/common/mark-$1" ]; do sleep 0.01; done',
  -- first NAME: succeeds only once.
  first = 'mkdir "$TMPDIR/common/first-$1" 2>/dev/null',
  note = 'echo "$*" >> "$TMPDIR/common/notes"',
}

-- Moves the scenario into an empty folder that no host can see, and puts those programs on PATH.
function disk.enter()
  if disk.exists(disk.common()) then return end
  for name, line in pairs(PROGRAMS) do
    disk.write(disk.common("bin/" .. name), "#!/bin/sh\n" .. line .. "\n", "755")
  end
  uv.os_setenv("PATH", disk.common("bin") .. ":" .. os.getenv("PATH"))
  package.path = uv.cwd() .. "/?.lua;" .. package.path
  assert(uv.chdir(disk.make_folders(kit.path("home/work"))))
end

return disk
