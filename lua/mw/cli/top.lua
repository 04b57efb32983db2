return { describe = function() end, run = function() return 2 end }
