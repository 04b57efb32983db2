#!/bin/sh
# Gathers the result, and fails if no task found the key.
grep -h '^key' ./*.out >result.txt
