-- The whole program that the "start" row times for luv.
local uv = require "luv"
local work = uv.new_work(function(x) return 2 * x end, function(y) print(("%d"):format(y)) end)
work:queue(21)
uv.run()
