#!/usr/bin/env bash
# Runs the examples. Usage: examples.sh TTL_CACHE IDLE_TIMEOUTS
set -euo pipefail

cache_output=$("$1")
diff - <(echo "$cache_output") <<'END'
dropped pear
at 2999, plum is 3
dropped plum
at 4000, plum is gone
at 4000, apple is 4
END

coproc server { exec "$2" 50; }
pid=$!
trap 'kill "$pid"' EXIT
read -r banner <&"${server[0]}"
port=${banner##* }

exec {silent}<>"/dev/tcp/127.0.0.1/$port" {chatty}<>"/dev/tcp/127.0.0.1/$port"
echo hello >&"$chatty"
for _ in silent chatty; do
    read -r line <&"${server[0]}"
    diff <(echo "closed: idle") - <<<"$line"
done
cat <&"$silent" # returns only once the server has hung up
