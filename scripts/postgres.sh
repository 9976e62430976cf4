#!/usr/bin/env bash
# A throw-away PostgreSQL on loopback, for the tests and the benchmark of the gates.
#
#     scripts/postgres.sh PORT
#
# It prints the address to connect to, serves until its standard input ends, and then removes its data.
set -euo pipefail

fail() { echo "postgres.sh: $*" >&2; exit 1; }

port=${1:-}
[[ $port =~ ^[1-9][0-9]{0,4}$ ]] || fail "usage: scripts/postgres.sh PORT"
# Debian keeps the server's programs off the PATH.
initdb=$(command -v initdb || printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)
[[ -x $initdb ]] || fail "PostgreSQL is not installed"
bin=$(dirname "$(realpath "$initdb")")

data=$(mktemp -d)
cd "$data"
as_owner=()
if ((EUID == 0)); then # The server refuses to run as root.
    chown nobody "$data"
    as_owner=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi
trap '"${as_owner[@]}" "$bin/pg_ctl" stop --silent -D "$data/db" -m immediate || true; rm -rf "$data"' EXIT

password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "$password" >password
"${as_owner[@]}" "$bin/initdb" -D db -U unfence --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync >/dev/null
"${as_owner[@]}" "$bin/pg_ctl" start --silent --wait -D "$data/db" -l log \
    -o "-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off" || fail "$(tail -n 3 log)"
echo "postgresql://unfence:$password@127.0.0.1:$port/postgres"
cat >/dev/null
