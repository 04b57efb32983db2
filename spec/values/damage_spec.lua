local generate = require "spec.values.generate"
local kit = require "spec.api.kit"
local mw = require "mw"

local function replace(bytes, at, text)
  return bytes:sub(1, at - 1) .. text .. bytes:sub(at + #text)
end

local function flip(bytes, at, bit)
  return replace(bytes, at, string.char(bytes:byte(at) ~ 1 << bit))
end

local function sample(seed)
  math.randomseed(seed)
  local bytes
  repeat bytes = mw.encode(seed, generate.graph(4), "end") until #bytes < 1500
  return bytes
end

local HUGE_NUMBERS = { "\xff\xff\xff\x7f", "\xff\xff\xff\xff\x0f", ("\xff"):rep(9) .. "\x01" }

local ALTERATIONS = {
  function(bytes, at) return replace(bytes, at, string.char(math.random(0, 255))) end,
  function(bytes, at) return replace(bytes, at, string.char(math.random(0, 21))) end,
  function(bytes, at) return flip(bytes, at, math.random(0, 7)) end,
  function(bytes, at) return bytes:sub(1, at - 1) .. bytes:sub(at + math.random(8)) end,
  function(bytes, at) return bytes:sub(1, at) .. bytes:sub(math.random(#bytes)) end,
  function(bytes, at)
    return bytes:sub(1, at - 1) .. HUGE_NUMBERS[math.random(#HUGE_NUMBERS)] .. bytes:sub(at + 1)
  end,
}

-- With the collector stopped, the growth of the heap is all that the call has allocated.
local function allocated_by_decoding(bytes)
  collectgarbage("stop")
  local before = collectgarbage("count")
  local decoded, problem = pcall(mw.decode, bytes)
  local allocated = (collectgarbage("count") - before) * 1024
  collectgarbage("restart")
  return allocated, not decoded and problem
end

describe("mw.decode", function()
  it("refuses every truncation", function()
    for seed = 1, 25 do
      local bytes = sample(seed)
      for length = 0, #bytes - 1 do
        if pcall(mw.decode, bytes:sub(1, length)) then
          error(("seed %d was accepted at length %d"):format(seed, length))
        end
      end
    end
  end)

  it("refuses trailing bytes", function()
    kit.contains("damaged", kit.raised(mw.decode, mw.encode(1) .. "\0"))
    kit.contains("damaged", kit.raised(mw.decode, mw.encode {} .. "\0"))
  end)

  it("gives an error or a value for altered bytes, in little memory", function()
    for seed = 1, 40 do
      local bytes = sample(seed)
      for round = 1, 500 do
        local altered = bytes
        for _ = 1, math.random(3) do
          altered = ALTERATIONS[math.random(#ALTERATIONS)](altered, math.random(#altered))
        end
        local allocated, problem = allocated_by_decoding(altered)
        -- The first try may have made Lua's own table of strings grow.
        if allocated > 1 << 20 then allocated = allocated_by_decoding(altered) end
        if allocated > 1 << 20 or tostring(problem):find("not enough memory") then
          error(("seed %d, round %d: %d bytes, %s"):format(seed, round, allocated, problem))
        end
      end
    end
  end)

  it("makes no room for a length that the bytes could not fill", function()
    local bytes = mw.encode({ { "text" }, key = { 1.5, 2.5, 3.5, 4.5 } }, "more")
    for at = 5, #bytes do
      for _, number in ipairs { "\x20", table.unpack(HUGE_NUMBERS) } do
        local allocated = allocated_by_decoding(bytes:sub(1, at - 1) .. number .. bytes:sub(at + 1))
        assert.is_true(allocated < 64 << 10)
      end
    end
  end)

  it("refuses a function with any bit of its bytecode changed", function()
    local function area(r) return 3.25 * r * r, "unit" end
    local bytes, code = mw.encode(area), string.dump(area)
    local first, last = bytes:find(code, 1, true)
    for at = first, last do
      for bit = 0, 7 do
        assert.equal("encoded data is damaged", kit.raised(mw.decode, flip(bytes, at, bit)))
      end
    end
  end)

  it("refuses a linked function whose need is no code", function()
    local core, linked_function = require "mw.core", "\1\12\0"
    for _, need in ipairs { "", "short", "no check" .. string.dump(function() end) } do
      local message = core.handle_of(linked_function, { core.handle_of(need, {}) })
      assert.equal("encoded data is damaged", kit.raised(core.unseal, message))
    end
  end)

  it("says when the bytes are not its own, or of another format", function()
    kit.contains("not made by mw.encode", kit.raised(mw.decode, string.dump(sample)))
    kit.contains("format 99", kit.raised(mw.decode, replace(mw.encode(1), 4, "\99")))
  end)

  it("keeps no half of a class from bytes that it has refused", function()
    local bytes = kit.script [[
      local Class = { __index = { answer = function() return 42 end } }
      io.write(mw.encode(setmetatable({}, Class)))
    ]]
    collectgarbage("stop")
    finally(function() collectgarbage("restart") end)
    for length = 1, #bytes - 1 do pcall(mw.decode, bytes:sub(1, length)) end
    assert.equal(42, mw.decode(bytes).answer())
  end)
end)
