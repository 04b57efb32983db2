#!/bin/sh
# Stops the search once any task has found the key.
if grep -qs '^key' ./*.out; then order='STOP ALL'; else order='CONTINUE ALL'; fi
printf '1\n%s\n' "$order" >emp_response.emp
