-- What the scripts have in common. They tell the trial what has happened by lines of output.
local script = {}

io.stdout:setvbuf("line")

-- Prints what `work` returns. After an error it has a second try, with the same pools.
function script.answer(work)
  local result = table.pack(pcall(work))
  if not result[1] then
    io.stderr:write("first try: ", tostring(result[2]), "\n")
    result = table.pack(true, work())
  end
  print("answer", table.unpack(result, 2, result.n))
end

-- The checkpoint must have at least this many results from now on.
function script.stored(count) print("stored", count) end

function script.reused(count) print("reused", count) end

-- Has the trial start `mw worker` for the pool.
function script.await_station(pool) print("address", pool.address) end

function script.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

return script
