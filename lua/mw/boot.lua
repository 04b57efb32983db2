-- What a worker's interpreter runs. It loads the rest of the library only if a task needs that.
local lazy = require "mw.lazy"
local worker = require "mw.worker"
require "mw.grid"

lazy.note_loaded()
function package.preload.mw() return lazy.require "mw.init" end
worker.serve()
