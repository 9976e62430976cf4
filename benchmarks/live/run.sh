#!/usr/bin/env bash
# The whole live benchmark. Stopped and started again with the same results file, it goes on where it was.
set -euo pipefail

url=${1:?usage: benchmarks/live/run.sh OLLAMA_URL RESULTS.jsonl}
results=${2:?usage: benchmarks/live/run.sh OLLAMA_URL RESULTS.jsonl}
here=$(dirname "$0")

# Each peer gets an environment of its own: instructor and unfence need different versions of jiter.
measure() {
    local environment=(--project "$here/../..")
    case $1 in
        instructor*) environment=(--isolated --no-project --with instructor==1.18.0) ;;
        pydantic-ai) environment=(--isolated --no-project --with 'pydantic-ai-slim[openai]==2.82.0') ;;
    esac
    uv run --quiet "${environment[@]}" python "$here/measure.py" "$@" --url "$url" --results "$results" >&2
}

for name in unfence pydantic-ai recipe; do measure "$name" --tasks 50; done
measure instructor-schema --tasks 20
for name in schema-flat {json,text}-{nested,flat}; do measure "$name" --tasks 10 --families nested; done
for name in shape-{none,system,after}; do measure "$name" --tasks 6; done
measure instructor --tasks 2
for name in unfence pydantic-ai recipe instructor-schema; do measure "$name" --tasks 4 --model smollm2-1.7b; done

# Where a peer leads by a task or two, the samples above cannot tell that from chance.
for name in unfence pydantic-ai instructor-schema; do measure "$name" --tasks 200 --families flat; done
for name in unfence pydantic-ai; do measure "$name" --tasks 30 --families nested --model smollm2-1.7b; done

uv run --quiet --project "$here/../.." python "$here/report.py" "$results"
