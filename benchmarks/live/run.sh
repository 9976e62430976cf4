#!/usr/bin/env bash
# The live benchmark for one model. Stopped and started again with the same results file, it goes on where it was.
set -euo pipefail

usage="usage: benchmarks/live/run.sh OLLAMA_URL RESULTS.jsonl [MODEL [REQUESTS.jsonl [HOW_MANY]]]"
url=${1:?$usage} results=${2:?$usage} model=${3:-smollm2-360m} requests=${4:-} how_many=${5:-150}
here=$(dirname "$0")
project=(--project "$here/../.." --extra serve)
gateway=http://127.0.0.1:8799

measure() {
    local environment=("${project[@]}")
    case $1 in
        instructor) environment=(--isolated --no-project --with instructor==1.18.0) ;;
        pydantic-ai) environment=(--isolated --no-project --with 'pydantic-ai-slim[openai]==2.85.0') ;;
    esac
    uv run --quiet "${environment[@]}" python "$here/measure.py" --url "$url" --results "$results" --model "$model" \
        --jobs "${OLLAMA_NUM_PARALLEL:-1}" "$@" >&2
}

if [[ $requests ]]; then
    for name in unfence or-null quoted pydantic-ai; do measure "$name" --requests "$requests" --tasks "$how_many"; done
fi
for name in unfence pydantic-ai instructor; do measure "$name"; done
for name in unfence v1 pydantic-ai; do measure "$name" --tools; done
for name in schema-flat {json,text}-{nested,flat}; do measure "$name" --tasks 10 --families nested; done
for name in shape-{none,system,after}; do measure "$name" --tasks 6; done

uv run --quiet "${project[@]}" unfence serve --upstream ollama --base-url "$url" --port "${gateway##*:}" >&2 &
trap 'kill $!' EXIT
curl --silent --noproxy '*' --retry 30 --retry-connrefused --retry-delay 1 --output /dev/null "$gateway/v1/models"
measure v1 --tasks 5
measure v1 --label gateway --url "$gateway" --tasks 5
measure v1 --label gateway --url "$gateway" --tools

uv run --quiet "${project[@]}" python "$here/report.py" "$results"
