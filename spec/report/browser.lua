-- Drives headless Chromium by its DevTools protocol, over a pair of pipes:
-- `local page <close> = browser.start()`.
local await = require "spec.support.await"
local cjson = require "cjson"
local folder = require "spec.support.folder"
local json = require "mw.json"
local uv = require "spec.support.uv"

local browser = {}

local FLAGS = {
  "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
  "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
  "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe", "--hide-scrollbars",
}
local SHIFT = 8

local function find_chromium()
  for _, name in ipairs { "chromium", "chromium-browser", "google-chrome" } do
    for place in os.getenv("PATH"):gmatch("[^:]+") do
      if uv.fs_access(place .. "/" .. name, "X") then return place .. "/" .. name end
    end
  end
  error("there is no chromium on PATH")
end

-- Has `errors`, of the page that is open, and the addresses of its `requests`.
local Browser = {}
Browser.__index = Browser

function Browser:hear(message)
  local method, details = message.method, message.params
  if message.id then
    self.replies[message.id] = message
  elseif method == "Page.loadEventFired" then
    self.has_loaded = true
  elseif method == "Network.requestWillBeSent" then
    table.insert(self.requests, details.request.url)
  elseif method == "Runtime.exceptionThrown" then
    local thrown = details.exceptionDetails
    table.insert(self.errors, thrown.exception and thrown.exception.description or thrown.text)
  elseif method == "Runtime.consoleAPICalled" and details.type == "error" then
    table.insert(self.errors, tostring(details.args[1].value))
  elseif method == "Log.entryAdded" and details.entry.level == "error" then
    table.insert(self.errors, details.entry.text)
  end
end

function Browser:call(method, parameters)
  self.calls = self.calls + 1
  local id = self.calls
  self.orders:write(json.encode {
    id = id, method = method, params = parameters or {}, sessionId = self.session,
  } .. "\0")
  local reply = await("Chromium to answer " .. method, function()
    assert(self.replies[id] or not self.status, "Chromium has ended:\n" .. self.stderr)
    return self.replies[id]
  end)
  self.replies[id] = nil
  return reply.result or error(("%s: %s"):format(method, reply.error.message), 2)
end

function Browser:evaluate(expression)
  local outcome = self:call("Runtime.evaluate", {
    expression = expression, returnByValue = true, awaitPromise = true,
  })
  assert(not outcome.exceptionDetails, outcome.result.description)
  return outcome.result.value
end

-- Waits until the page has drawn what it was due to.
function Browser:settle()
  self:evaluate "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
end

-- `options` may have `width`, `height` and `scheme`.
function Browser:open(path, options)
  options = options or {}
  self:call("Emulation.setDeviceMetricsOverride", {
    width = options.width or 1200, height = options.height or 1400, deviceScaleFactor = 1,
    mobile = false,
  })
  self:call("Emulation.setEmulatedMedia", {
    features = { { name = "prefers-color-scheme", value = options.scheme or "light" } },
  })
  self.errors, self.requests, self.has_loaded = {}, {}, false
  local address = path:gsub("[^%w/._-]", function(byte) return ("%%%02X"):format(byte:byte()) end)
  self:call("Page.navigate", { url = "file://" .. address })
  await("the page to load", function() return self.has_loaded end)
  self:settle()
end

-- The point that lies these shares across and down the first visible element that matches.
function Browser:point(selector, across, down)
  local box = self:evaluate(([[{
    const element = [...document.querySelectorAll(%s)].find((each) => each.checkVisibility());
    element.scrollIntoView({ block: "nearest" });
    element.getBoundingClientRect().toJSON();
  }]]):format(json.encode(selector)))
  self:settle()
  return { x = box.x + (across or 0.5) * box.width, y = box.y + (down or 0.5) * box.height }
end

function Browser:mouse(kind, point, more)
  local event = { type = "mouse" .. kind, x = point.x, y = point.y }
  for name, value in pairs(more or {}) do event[name] = value end
  self:call("Input.dispatchMouseEvent", event)
  self:settle()
end

function Browser:hover(point) self:mouse("Moved", point) end

function Browser:wheel(point, down) self:mouse("Wheel", point, { deltaX = 0, deltaY = down }) end

function Browser:drag(from, to, holds_shift)
  local held = { button = "left", clickCount = 1, modifiers = holds_shift and SHIFT or 0 }
  self:mouse("Pressed", from, held)
  if to ~= from then self:mouse("Moved", to, held) end
  self:mouse("Released", to, held)
end

function Browser:click(selector)
  local point = self:point(selector)
  self:drag(point, point)
end

function Browser:press(key)
  for _, kind in ipairs { "keyDown", "keyUp" } do
    self:call("Input.dispatchKeyEvent", { type = kind, key = key })
  end
  self:settle()
end

function Browser:__close()
  local _ <close> = self.home
  -- It ends when its orders do, and its helpers have ended when none holds its standard error.
  self.orders:close()
  await("Chromium to end", function() return self.status and self.open_pipes == 0 end)
end

local function listen(self, pipe, on_text)
  self.open_pipes = self.open_pipes + 1
  pipe:read_start(function(_, text)
    if text then return on_text(text) end
    self.open_pipes = self.open_pipes - 1
    pipe:close()
  end)
end

local function spawn(self)
  local home, answers, stderr = self.home.path, uv.new_pipe(), uv.new_pipe()
  local arguments = { "--user-data-dir=" .. home .. "/profile", table.unpack(FLAGS) }
  if uv.getuid() == 0 then arguments[#arguments + 1] = "--no-sandbox" end
  local process
  process = assert(uv.spawn(find_chromium(), {
    args = arguments, env = { "PATH=" .. os.getenv("PATH"), "HOME=" .. home, "TMPDIR=" .. home },
    stdio = { nil, nil, stderr, self.orders, answers },
  }, function(status)
    self.status = status
    process:close()
  end))
  listen(self, stderr, function(text) self.stderr = self.stderr .. text end)
  local pieces = {}
  listen(self, answers, function(text)
    for piece, stop in text:gmatch("([^\0]*)(\0?)") do
      pieces[#pieces + 1] = piece
      if stop ~= "" then
        self:hear(cjson.decode(table.concat(pieces)))
        pieces = {}
      end
    end
  end)
end

function browser.start()
  local self = setmetatable({
    home = folder.new(), orders = uv.new_pipe(), open_pipes = 0, stderr = "", calls = 0,
    replies = {}, errors = {}, requests = {},
  }, Browser)
  spawn(self)
  local target = self:call("Target.createTarget", { url = "about:blank" }).targetId
  self.session = self:call("Target.attachToTarget", { targetId = target, flatten = true }).sessionId
  for _, part in ipairs { "Page", "Runtime", "Log", "Network" } do self:call(part .. ".enable") end
  return self
end

return browser
