#!/usr/bin/env bash
# A real Ollama with a small model on loopback, for the live tests and the live benchmark.
set -euo pipefail

usage() {
    cat <<'TEXT'
Usage: scripts/ollama.sh start [--port PORT] [--model NAME]... [--threads N]
       scripts/ollama.sh stop [--port PORT]

start prints the server's address and nothing else on stdout:

    UNFENCE_TEST_OLLAMA=$(scripts/ollama.sh start) pytest -m live

  --port PORT    on 127.0.0.1 (default 11500)
  --model NAME   smollm2-360m (default) or smollm2-1.7b; may be repeated
  --threads N    CPU threads for these models (default: Ollama's choice); 1 is best on a busy machine

Everything is kept in $UNFENCE_OLLAMA_HOME (default ~/.cache/unfence-ollama).
Needs curl, uv, and either ollama or micromamba on PATH.
TEXT
}

say() { echo "ollama.sh: $*" >&2; }
fail() { say "$*"; exit 1; }
misuse() { say "$*"; usage >&2; exit 2; }
have() { command -v "$1" >/dev/null; }

repository_of() {
    case $1 in
        smollm2-360m) echo HuggingFaceTB/SmolLM2-360M-Instruct ;;
        smollm2-1.7b) echo HuggingFaceTB/SmolLM2-1.7B-Instruct ;;
        *) return 1 ;;
    esac
}

find_ollama() {
    if have ollama; then
        program=$(command -v ollama)
        return
    fi
    program=$home/env/bin/ollama
    [[ -x $program ]] && return
    have micromamba || fail "neither ollama nor micromamba is on PATH; install one of them (https://ollama.com/download)"
    say "installing Ollama from conda-forge"
    micromamba create --yes --quiet --prefix "$home/env" --override-channels -c conda-forge 'ollama=*=cpu*' >&2
}

# HOME is moved so that the user's own ~/.ollama is neither read nor written.
in_our_home() {
    exec env HOME="$home" OLLAMA_HOST="$url" OLLAMA_MODELS="$home/models" OLLAMA_NO_CLOUD=1 "$@"
}
run_ollama() { (in_our_home "$program" "$@"); }
answers() { curl --silent --noproxy '*' --max-time 5 --output /dev/null "$url/api/version"; }

# A process id may be reused, so the pid file holds the start time too. Empty for a process that has ended.
started_at() { LC_ALL=C TZ=UTC ps -o stat=,lstart= -p "$1" | awk '$1 !~ /Z/ { $1 = ""; print substr($0, 2) }' || true; }

ours_is_running() {
    local started
    [[ -f $pid_file ]] && read -r pid started <"$pid_file" && [[ -n $started && $(started_at "$pid") == "$started" ]]
}

serve() {
    ours_is_running && return
    answers && fail "another server is on port $port; choose a free one with --port"
    # Two servers share the model folder, so neither may prune what the other is importing.
    # Flash attention is slower on a CPU.
    (in_our_home OLLAMA_NOPRUNE=1 OLLAMA_FLASH_ATTENTION=0 nohup "$program" serve) >"$log_file" 2>&1 </dev/null &
    pid=$!
    echo "$pid $(started_at "$pid")" >"$pid_file"
}

wait_until_it_answers() {
    for _ in {1..300}; do
        ours_is_running || fail "the server ended: $(tail -n 1 "$log_file")"
        answers && return
        sleep 0.2
    done
    fail "the server did not answer within a minute; see $log_file"
}

quietly_create() {
    run_ollama create "$@" >"$work/create.log" 2>&1 || fail "cannot create $1: $(tail -n 1 "$work/create.log")"
}

import_weights() {
    local name=$1 repository=$2
    have uv || fail "uv is needed to download the model (https://docs.astral.sh/uv/)"
    say "downloading $repository"
    # A folder with the model's own name would win over the model in a later "FROM NAME".
    # One file at a time needs no listing of the repository, which a mirror may lack.
    for file in model.safetensors config.json tokenizer.json tokenizer_config.json special_tokens_map.json; do
        uv tool run --quiet --from huggingface_hub hf download "$repository" "$file" --local-dir "$work/weights-$name" \
            --quiet >/dev/null
    done
    cat >"$work/Modelfile" <<TEXT
FROM ./weights-$name
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
TEXT
    say "converting it to 8 bits"
    quietly_create "$name" --quantize q8_0 --file "$work/Modelfile"
}

add_model() {
    local name=$1
    run_ollama show "$name" >/dev/null 2>&1 || import_weights "$name" "$(repository_of "$name")"
    [[ -n $threads ]] || return 0
    printf 'FROM %s\nPARAMETER num_thread %s\n' "$name" "$threads" >"$work/Modelfile"
    quietly_create "$name" --file "$work/Modelfile"
}

start() {
    have curl || fail "curl is needed"
    mkdir -p "$home"
    work=$(mktemp -d "$home/import.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    find_ollama
    serve
    wait_until_it_answers
    for name in "${models[@]:-smollm2-360m}"; do add_model "$name"; done
    echo "$url"
}

stop() {
    if ours_is_running; then
        kill "$pid"
        for _ in {1..100}; do
            ours_is_running || break
            sleep 0.2
        done
        ours_is_running && fail "process $pid has not ended after 20 seconds"
    else
        say "no server of this script is running on port $port"
    fi
    rm -f "$pid_file"
}

action=${1:-}
case $action in
    start | stop) shift ;;
    -h | --help) usage; exit ;;
    *) misuse "say start or stop" ;;
esac

port=11500 threads='' models=()
while (($#)); do
    case $1 in
        --port) [[ ${2:-} =~ ^[1-9][0-9]{0,4}$ && $2 -le 65535 ]] || misuse "--port takes a number from 1 to 65535"; port=$2 ;;
        --threads) [[ ${2:-} =~ ^[0-9]+$ ]] || misuse "--threads takes a number"; threads=$2 ;;
        --model) repository_of "${2:-}" >/dev/null || misuse "unknown model '${2:-}'"; models+=("$2") ;;
        *) misuse "unknown option '$1'" ;;
    esac
    shift 2
done

home=${UNFENCE_OLLAMA_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/unfence-ollama}
url=http://127.0.0.1:$port
pid_file=$home/$port.pid
log_file=$home/$port.log
"$action"
