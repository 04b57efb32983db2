-- Links that can be cut, with no privilege. Each has the address `far` for a master or a manager to
-- listen on, `near` for those who dial it, `cut(is_silent)`, `mend()` and `close()`.
local uv = require "spec.support.uv"

local links = {}

local function close(socket)
  if not socket:is_closing() then socket:close() end
end

-- A proxy on 127.0.0.1, which forwards to the same port of 127.0.0.2. Holding the one port keeps
-- the other free while a killed master is away. A cut ends the connections; a silent one first
-- swallows their bytes for as long as it lasts.
function links.tcp()
  local server, sockets, is_cut = uv.new_tcp(), {}, false
  assert(server:bind("127.0.0.1", 0))
  local port = server:getsockname().port

  local function drop(socket)
    sockets[socket] = nil
    close(socket)
  end
  local function drop_all()
    for socket in pairs(sockets) do drop(socket) end
  end
  local function pump(from, to)
    from:nodelay(true)
    from:read_start(function(_, bytes)
      if to:is_closing() then return drop(from) end
      if bytes then return is_cut or to:write(bytes) end
      drop(from)
      if not to:shutdown(function() drop(to) end) then drop(to) end
    end)
  end

  assert(server:listen(16, function()
    local near = uv.new_tcp()
    if not server:accept(near) or is_cut then return close(near) end
    local far = uv.new_tcp()
    sockets[near], sockets[far] = true, true
    far:connect("127.0.0.2", port, function(problem)
      if problem or near:is_closing() then return drop(near), drop(far) end
      pump(near, far)
      pump(far, near)
    end)
  end))

  return {
    near = "tcp://127.0.0.1:" .. port,
    far = "tcp://127.0.0.2:" .. port,
    cut = function(is_silent)
      is_cut = true
      if not is_silent then drop_all() end
    end,
    mend = function()
      drop_all()
      is_cut = false
    end,
    close = function()
      drop_all()
      close(server)
    end,
  }
end

-- A cut takes the master's box away, so that all that is sent to it vanishes. One that is not
-- silent also removes the stations' boxes, with the frames in them.
function links.files(path)
  local box, aside = path .. "/to-master", path .. ".aside"
  local function remove(name)
    local listing = uv.fs_scandir(name)
    if not listing then return end
    for frame in uv.fs_scandir_next, listing do os.remove(name .. "/" .. frame) end
    os.remove(name)
  end
  return {
    near = "files://" .. path,
    far = "files://" .. path,
    cut = function(is_silent)
      local listing = os.rename(box, aside) and not is_silent and uv.fs_scandir(path)
      if not listing then return end
      for name in uv.fs_scandir_next, listing do remove(path .. "/" .. name) end
    end,
    mend = function()
      os.rename(aside, box)
      remove(aside)
      -- A pool that has closed meanwhile could not remove it.
      if not uv.fs_stat(path .. "/.mw-lock") then remove(box) end
    end,
    close = function() end,
  }
end

return links
