local api = require "spec.api.kit"
local kit = require "spec.report.kit"

describe("a stored log of format 1", function()
  it("is read whole", function()
    local file <close> = assert(io.open("spec/fixtures/logs/log-1.jsonl", "rb"))
    local log = file:read("a")
    local page, run = kit.page_of(log, "--run", "1")
    assert.is_nil(run.stderr:find("left out"))
    local text = kit.text_of(page)
    for _, part in ipairs {
      "20,006 tasks done 1 failed 5 late 2 workers 1 worker lost", "no such frame",
      "exited with status 3", "Pattern switches",
    } do
      api.contains(part, text)
    end
    text = kit.text_of(kit.page_of(log, "--run", "2"))
    assert.matches("critical path.*first.*second", text)
  end)
end)
