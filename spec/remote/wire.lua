-- Plain TCP on loopback: a client, and a proxy that sees each frame between a station and a master.
-- They work only while the scenario is in `await`.
local await = require "spec.support.await"
local uv = require "spec.support.uv"

local wire = {}

-- nanomsg begins a connection with this, and puts a size and four bytes before each frame.
wire.OPENING = "\0SP\0\0\x30\0\0"
local REQUEST = "\x80\0\0\0"

function wire.framed(frame) return string.pack(">s8", REQUEST .. frame) end

-- A write to a connection that the other end has closed must not end the scenario.
local function survive_broken_pipes()
  wire.handler = wire.handler or uv.new_signal()
  wire.handler:start("sigpipe", function() end)
end

local function close(socket)
  if not socket:is_closing() then socket:close() end
end

local function connect(address, on_connect)
  local socket = uv.new_tcp()
  socket:connect("127.0.0.1", tonumber(address:match("^tcp://127%.0%.0%.1:(%d+)$")), on_connect)
  socket:nodelay(true)
  return socket
end

-- Connects, and sends the bytes. Has `received` and `socket`, and later `is_closed`.
function wire.client(address, bytes)
  survive_broken_pipes()
  local client = { received = "" }
  client.socket = connect(address, function(problem) client.outcome = problem or "connected" end)
  assert(await("a connection", function() return client.outcome end) == "connected")
  client.socket:read_start(function(_, more)
    client.received, client.is_closed = client.received .. (more or ""), not more
  end)
  if bytes then client.socket:write(bytes) end
  return client
end

-- The whole frames in a connection's bytes, from the start or from `at`, and where the next begins.
function wire.frames_in(bytes, at)
  local frames = {}
  at = at or #wire.OPENING + 1
  while #bytes >= at + 7 and #bytes >= at + 7 + string.unpack(">i8", bytes, at) do
    local body
    body, at = string.unpack(">s8", bytes, at)
    frames[#frames + 1] = body:sub(#REQUEST + 1)
  end
  return frames, at
end

-- Returns a function that writes to the socket, at the proxy's rate if it has one.
local function writer(proxy, socket)
  local free_at = 0
  local function write(bytes) return socket:is_closing() or socket:write(bytes) end
  return function(bytes)
    if not proxy.rate then return write(bytes) end
    free_at = math.max(free_at, uv.now()) + math.ceil(1000 * #bytes / proxy.rate)
    local timer = uv.new_timer()
    timer:start(free_at - uv.now(), 0, function() return write(bytes), timer:close() end)
  end
end

local function pump(proxy, connection, way, from, to)
  local write, at = writer(proxy, to), nil
  from:read_start(function(_, bytes)
    if not bytes then return close(from), close(to) end
    local opening = bytes:sub(1, math.max(#wire.OPENING - #connection[way], 0))
    if opening ~= "" then write(opening) end
    connection[way] = connection[way] .. bytes
    local frames
    frames, at = wire.frames_in(connection[way], at)
    for _, frame in ipairs(frames) do
      for _, each in ipairs(proxy.edit and proxy.edit(frame, way) or { frame }) do
        write(wire.framed(each))
      end
    end
  end)
end

local Proxy = {}
Proxy.__index = Proxy

-- Each way of each connection then carries at most so many bytes a second.
function Proxy:throttle(rate) self.rate = rate end

-- Ends the present connections.
function Proxy:cut()
  for _, connection in ipairs(self.connections) do
    close(connection.station)
    close(connection.master)
  end
end

-- Has `address` and `connections`, each with the bytes that came `up` to the master and `down`.
-- `edit(frame, way)`, which may be replaced later, returns the frames to pass on, or nil for that.
function wire.proxy(master_address, edit)
  survive_broken_pipes()
  local proxy, server = setmetatable({ connections = {}, edit = edit }, Proxy), uv.new_tcp()
  assert(server:bind("127.0.0.1", 0))
  assert(server:listen(16, function()
    local connection = { up = "", down = "", station = uv.new_tcp() }
    server:accept(connection.station)
    connection.station:nodelay(true)
    connection.master = connect(master_address, function(problem)
      if problem or connection.station:is_closing() then return close(connection.station) end
      pump(proxy, connection, "up", connection.station, connection.master)
      pump(proxy, connection, "down", connection.master, connection.station)
    end)
    table.insert(proxy.connections, connection)
  end))
  proxy.address = "tcp://127.0.0.1:" .. server:getsockname().port
  return proxy
end

return wire
