-- The release's version, stated only here. `make rock` names the rock after it.
return "0.1.0"
