#!/usr/bin/env bash
# Sourced by the scripts that run the real service. Provides a temporary directory, and stops their servers on exit.

# get_cargo_directory KEY: the `target_directory` or the `build_directory`.
get_cargo_directory() {
    cargo metadata --format-version 1 --no-deps | python3 -c 'import json, sys; print(json.load(sys.stdin)[sys.argv[1]])' "$1"
}

if [[ $OSTYPE == darwin* ]]; then cache=$HOME/Library/Caches; else cache=${XDG_CACHE_HOME:-$HOME/.cache}; fi
models=${CUTLINE_MODELS_DIR:-$cache/cutline/models}
photos=$models/test-photos
target=$(get_cargo_directory target_directory)
scratch=$(mktemp -d)
servers=()
trap 'stop_servers; rm -rf "$scratch"' EXIT

# The developer's own settings could point to a real archive, or to another machine.
unset "${!CUTLINE_@}"
export CUTLINE_MODELS_DIR=$models CUTLINE_API_KEY=a-key-for-tests-and-nothing-else PYTHONDONTWRITEBYTECODE=1

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# use_python REQUIREMENTS: installs the packages in a virtual environment for this script, and puts it on the PATH.
use_python() {
    local directory=$target/python/${0##*/}
    [[ -x $directory/bin/pip ]] || python3 -m venv "$directory"
    PATH=$directory/bin:$PATH
    pip install --quiet --disable-pip-version-check --requirement "$1"
}

# start_server LOG PATTERN COMMAND...: starts a server, and waits until its log matches the pattern.
start_server() {
    "${@:3}" >"$1" 2>&1 &
    servers+=($!)
    until grep -qs "$2" "$1"; do
        kill -0 $! 2>/dev/null || fail "$(cat "$1")"
        sleep 0.2
    done
}

stop_servers() {
    for server in ${servers[@]+"${servers[@]}"}; do
        if kill "$server" 2>/dev/null; then wait "$server" || true; fi
    done
    servers=()
}

# start_cutline COMMAND...: starts Cutline on a new archive, and sets CUTLINE_URL. Its log is $scratch/log.
start_cutline() {
    rm -rf "$scratch/data" "$scratch/log"
    start_server "$scratch/log" 'curl ' "$@" serve --listen 127.0.0.1:0 --data-dir "$scratch/data"
    CUTLINE_URL=$(<"$scratch/data/url")
    export CUTLINE_URL
}

# call_api PATH [CURL OPTION...]
call_api() {
    curl --fail-with-body --silent --show-error --header "Authorization: Bearer $CUTLINE_API_KEY" "$CUTLINE_URL$1" "${@:2}"
}

# post_story ID PHOTO CAPTION
post_story() {
    call_api /v1/stories --form-string "id=$1" --form "image=@$photos/$2" --form-string "caption=$3"
}
