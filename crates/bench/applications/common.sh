# shellcheck shell=bash
# The start of each NAME.sh FOLDER PORT. Such a script sets its application up in the new FOLDER, lists the
# current pages in FOLDER/current.txt, and serves http://NAME.test:PORT/ on loopback until it is ended.
# One that can serve a FOLDER again, on the same PORT, leaves the file FOLDER/reusable.
set -euo pipefail

if (($# != 2)); then
  echo "usage: $0 FOLDER PORT" >&2
  exit 2
fi
here=$(cd "$(dirname "$0")" && pwd)
port=$2
origin=http://$(basename "$0" .sh).test:$port
mkdir -p "$1"
cd "$1"
if [[ -n $(ls -A) && ! -e reusable ]]; then
  echo "$1 is not empty" >&2
  exit 2
fi
folder=$PWD
mkdir -p tmp
export TMPDIR=$folder/tmp

end_children() {
  # A second signal must not cut this short.
  trap '' HUP INT TERM
  jobs -p | xargs -r kill 2>/dev/null || true
  wait
}
trap end_children EXIT
trap exit HUP INT TERM

# Serves FOLDER/site through the named router. In the background, since bash puts off traps otherwise.
serve() {
  php -q -d opcache.enable_cli=1 -d opcache.validate_timestamps=0 -d "session.save_path=$TMPDIR" \
    -S "127.0.0.1:$port" -t "$folder/site" "$here/routers/$1.php" &
  wait $!
}
