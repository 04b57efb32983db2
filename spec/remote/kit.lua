-- Scenarios that cannot reach the user's key, and the `mw` command for use within them.
local await = require "spec.support.await"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local scenario = require "spec.support.scenario"
local uv = require "spec.support.uv"

local kit = { COMMAND = uv.fs_realpath("lua/bin/mw"), variant = os.getenv("MW_SPEC_VARIANT") }

local function start(body, variant, options)
  local env = {
    HOME = false, XDG_CONFIG_HOME = false, MW_KEY_FILE = false, MW_SPEC_VARIANT = variant or false,
    TSAN_OPTIONS = ('%s suppressions="%s"')
      :format(os.getenv("TSAN_OPTIONS") or "", uv.fs_realpath("spec/remote/libuv.supp")),
  }
  for name, value in pairs(options and options.env or {}) do env[name] = value end
  return scenario.start(body, { env = env, words = options and options.words })
end

-- As scenario.run.
function kit.run(body, options)
  local running <close> = start(body, nil, options)
  return running:succeed()
end

-- Runs the scenario for each variant, which it finds in `kit.variant`. They mostly wait, so they
-- run at once. Returns the masters, in order.
function kit.run_each(variants, body, options, from)
  from = from or 1
  if from > #variants then return {} end
  local running <close> = start(body, variants[from], options)
  local others_succeeded, runs = pcall(kit.run_each, variants, body, options, from + 1)
  local succeeded, result = pcall(running.succeed, running)
  if not succeeded then
    local said = running.child.status and "" or running.child.stderr
    error(("with %s: %s\n%s"):format(variants[from], result, said), 0)
  end
  if not others_succeeded then error(runs, 0) end
  runs[from] = result
  return runs
end

-- A path in the scenario's own folder.
function kit.path(name) return os.getenv("TMPDIR") .. "/" .. name end

-- `mode` is in octal.
function kit.write(path, text, mode)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
  if mode then assert(uv.fs_chmod(path, tonumber(mode, 8))) end
  return path
end

-- Nil if there is no such file.
function kit.read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read("a")
end

-- The path of the scenario's key of this name.
function kit.key(name)
  local path = kit.path((name or "shared") .. ".key")
  return uv.fs_stat(path) and path or kit.write(path, path .. " is the secret\n", "600")
end

-- The items of the lists, as one list of strings.
function kit.words(...)
  local words = {}
  for _, list in ipairs { ... } do
    for _, word in ipairs(list) do words[#words + 1] = tostring(word) end
  end
  return words
end

-- `options` are those of program.start, and `prelude`, which is Lua to run first.
function kit.start_mw(words, options)
  local prelude = options and options.prelude
  local lua = prelude and { program.LUA, "-e", prelude } or { program.LUA }
  return program.start(kit.words(lua, { kit.COMMAND }, words), options)
end

function kit.mw(words, options) return kit.start_mw(words, options):finish() end

-- Waits until the pattern is in the program's standard error.
function kit.await_message(child, pattern)
  return await(("the message %q"):format(pattern), function()
    local found = child.stderr:match(pattern)
    assert(found or child.open_pipes > 0, "it ended first:\n" .. child.stderr)
    return found
  end)
end

-- Waits for the program to end with this status, and returns it.
function kit.expect(status, child)
  child:finish()
  if child.status ~= status or child.signal ~= 0 then
    error(("status %d, signal %d\n%s"):format(child.status, child.signal, child.stderr), 2)
  end
  return child
end

-- Unlike `future:get`, this lets the scenario's own sockets work meanwhile.
function kit.get(future)
  await("a result", function() return future:wait(0) end)
  return future:get()
end

function kit.sorted_marks(name, folder)
  local numbers = probe.marks(name, folder)
  table.sort(numbers)
  return numbers
end

-- Bytes that do not compress. They are made in blocks, since collecting a string for each word
-- would later stall the scenario.
function kit.noise(size, seed)
  local state, words, blocks, format = seed or 1, {}, {}, ("i8"):rep(128)
  for block = 1, (size + 1023) // 1024 do
    for i = 1, 128 do
      state = state * 6364136223846793005 + 1442695040888963407
      words[i] = state ~ state >> 32
    end
    blocks[block] = string.pack(format, table.unpack(words))
  end
  return table.concat(blocks):sub(1, size)
end

return kit
