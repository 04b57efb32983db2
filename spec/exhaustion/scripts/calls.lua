-- Submits with dependencies, closures, shared values, callbacks, failures and output.
local mw = require "mw"
local script = require "spec.exhaustion.script"

local pool <close> = mw.pool { workers = 2, transport = arg[1], seed = 1 }

script.answer(function()
  local words, suffix = pool:share { "alpha", ("beta"):rep(100) }, ("!"):rep(300)
  local function word(i) return words:get()[i] .. suffix end
  local a, b = pool:submit(word, 1), pool:submit(word, 2)
  local joined = pool:submit(function(x, y) return { text = x .. y } end, a, b)
  local length = pool:with { after = a }:submit(function(t) return #t.text end, joined)
  local calls, seen = 0, 0
  length:on_done(function() calls = calls + 1 end)
  for _, future in mw.as_completed { a, b, length } do seen = seen + #tostring(future:get()) end
  local thrown = pool:with { retries = 1 }:submit(function() error { code = 7 } end)
  local heir = pool:submit(type, thrown)
  local failure = select(2, pcall(heir.get, heir))
  local cause = type(failure) == "table" and failure.cause
  if not (cause and type(cause.value) == "table") then error(failure, 0) end
  pool:submit(function() io.write("printed\t" .. suffix .. "\n") end):get()
  return length:get(), seen, calls, cause.value.code
end)
