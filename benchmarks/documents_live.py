"""A real model lists the mentions in labelled texts, through unfence and through langextract.

    python benchmarks/documents_live.py TEXTS.jsonl RESULTS.jsonl --tool unfence --url http://localhost:11434
    python benchmarks/documents_live.py TEXTS.jsonl RESULTS.jsonl --tool langextract --url ...
    python benchmarks/documents_live.py TEXTS.jsonl RESULTS.jsonl

A row of TEXTS has `text`, and `mentions` as [start, end, kind]. Each tool needs only its own package, gets
the same task, example, part size and token limit, and goes on where RESULTS ends. Without --tool, the
results are counted.
"""

import argparse
import json
from collections import Counter
from itertools import islice
from pathlib import Path

TASK = "List every mention of a person or a place, in order. Copy its words exactly from the text."
EXAMPLE = "Anna met the old doctor in Lisbon , near the harbour ."
EXAMPLE_MENTIONS = {"Anna": "person", "the old doctor": "person", "Lisbon": "place", "the harbour": "place"}


def by_unfence(text, options):
    """Each mention as [words, start, end], and what it cost."""
    import unfence

    fields = {"text": {"type": "string"}, "kind": {"enum": ["person", "place"]}}
    schema = {"type": "array", "items": {"type": "object", "properties": fields, "required": [*fields]}}
    shown = json.dumps([{"text": words, "kind": kind} for words, kind in EXAMPLE_MENTIONS.items()])
    attempts, failed = [], False
    with unfence.Client(
        f"ollama/{options.model}",
        base_url=options.url,
        max_tokens=options.max_tokens,
        raise_max_tokens=False,
        attempts=2,
        on_attempt=attempts.append,
    ) as client:
        try:
            task = f"{TASK}\nFor example, for: {EXAMPLE}\nthe answer is: {shown}"
            run = client.run(task, schema, document=text, part_size=options.part_size, jobs=1)
            found = [each for path, each in run.evidence.items() if path[-1] == "text"]
        except unfence.ReplyError:
            found, failed = [], True
    usage = [(each.usage.input_tokens, each.usage.output_tokens) for each in attempts]
    return [[each.value, *(each.source or (None, None))] for each in found], usage, failed


def by_langextract(text, options):
    import langextract as lx
    from langextract.providers.ollama import OllamaLanguageModel

    usage, post = [], OllamaLanguageModel._post_ollama_json

    def counted(*arguments, **keywords):
        response = post(*arguments, **keywords)
        usage.append((response.get("prompt_eval_count", 0), response.get("eval_count", 0)))
        return response

    OllamaLanguageModel._post_ollama_json = counted
    shown = [lx.data.Extraction(kind, words) for words, kind in EXAMPLE_MENTIONS.items()]
    try:
        done = lx.extract(
            text,
            TASK,
            [lx.data.ExampleData(EXAMPLE, shown)],
            config=lx.factory.ModelConfig(
                options.model,
                "OllamaLanguageModel",
                {
                    "model_url": options.url,
                    "max_output_tokens": options.max_tokens,
                    "temperature": 0,
                    "timeout": 600,
                    "num_ctx": 4096,
                },
            ),
            max_char_buffer=options.part_size,
            max_workers=1,
            show_progress=False,
        )
    except lx.exceptions.InferenceError:
        raise
    except (lx.exceptions.LangExtractError, ValueError):
        return [], usage, True
    finally:
        OllamaLanguageModel._post_ollama_json = post
    places = [(each.extraction_text, each.char_interval) for each in done.extractions]
    return [[words, at and at.start_pos, at and at.end_pos] for words, at in places], usage, False


def count(texts, results):
    totals = {}
    for result in results:
        row = texts[result["number"]]
        text = row["text"][: result["length"]]
        labelled = {(start, end) for start, end, _ in row["mentions"] if end <= len(text)}
        names = Counter(text[start:end].casefold() for start, end in labelled)
        mentions = result["mentions"]
        invented = [each for each in mentions if squeezed(each[0]) not in squeezed(text)]
        totals.setdefault(result["tool"], Counter()).update(
            {
                "documents": 1,
                "failed with an error": result["failed"],
                "labelled": len(labelled),
                "reported": len(mentions),
                "found": (names & Counter(each[0].casefold() for each in mentions)).total(),
                "at the right place": len(labelled & {(start, end) for _, start, end in mentions}),
                "invented": len(invented),
                "invented, yet given a place": sum(start is not None for _, start, _ in invented),
                "calls": len(result["usage"]),
                "tokens in": sum(tokens for tokens, _ in result["usage"]),
                "tokens out": sum(tokens for _, tokens in result["usage"]),
            }
        )
    print("| |", " | ".join(totals), "|\n" + "|---" * (len(totals) + 1) + "|")
    for name in next(iter(totals.values())):
        print(f"| {name} |", " | ".join(f"{each[name]:,}" for each in totals.values()), "|")


def squeezed(text):
    return "".join(text.casefold().split())


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("texts", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--tool", choices=["unfence", "langextract"])
    parser.add_argument("--url", default="http://localhost:11434")
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--documents", type=int, default=5)
    parser.add_argument("--length", type=int, default=2400, help="characters of each text's opening")
    parser.add_argument("--part-size", type=int, default=1000)
    parser.add_argument("--max-tokens", type=int, default=256)
    options = parser.parse_args()
    with options.texts.open(encoding="utf-8") as file:
        texts = [json.loads(line) for line in islice(file, options.documents)]
    options.results.touch()
    results = [json.loads(line) for line in options.results.read_text().splitlines()]
    if not options.tool:
        return count(texts, results)
    extract = by_unfence if options.tool == "unfence" else by_langextract
    for number in range(sum(each["tool"] == options.tool for each in results), len(texts)):
        text = texts[number]["text"][: options.length].rpartition(" ")[0]
        mentions, usage, failed = extract(text, options)
        result = {"tool": options.tool, "number": number, "length": len(text), "failed": failed}
        with options.results.open("a") as file:
            print(json.dumps(result | {"mentions": mentions, "usage": usage}), file=file)
    return None


if __name__ == "__main__":
    main()
