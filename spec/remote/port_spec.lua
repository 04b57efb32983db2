local kit = require "spec.remote.kit"
local mw = require "mw"
local uv = require "spec.support.uv"

describe("a pool that may listen on any port", function()
  it("chooses again if another program takes the one that it has found free", function()
    kit.run(function()
      local core, rival = require "mw.core", uv.new_tcp()
      local try_port, taken = core.try_port, nil
      function core.try_port(host, wanted)
        local port = assert(try_port(host, wanted))
        if not taken then
          taken = port
          rival:bind(host, port)
          rival:listen(1, function() end)
        end
        return port
      end
      local pool <close> =
        mw.pool { workers = 0, listen = "tcp://127.0.0.1:0", key_file = kit.key() }
      assert.not_equal(taken, tonumber(assert(pool.address:match(":(%d+)$"))))
      rival:close()
      uv.run("nowait")
    end)
  end)
end)
