"""Long help pages, with their options grouped by task."""

from __future__ import annotations

import click

# A flag is in the same section in every command. One that is not listed comes first, under "Options".
_SECTIONS = {
    "What is asked": "--prompt --prompt-file --system --image",
    "Documents": "--document --part-size --skip-scans --html",
    "Input and output": "--input-format --output-format --explode",
    "Which rows are done": "--limit --resume --retry-failed",
    "The target (give one, or none for any JSON)": "--schema --type --code --tools --files",
    "More about the target": "--after --defines --dialect --ddl --queries-only --compiler --no-gate"
    " --allow-elided --merge --allow-removal",
    "The fields of a row": "--field --source-field --schema-field --defines-field --ddl-field"
    " --finish-reason-field --result-field",
    "Reading a reply": "--pick --no-repair --finish-reason --max-size --max-depth",
    "The model": "--model --base-url --temperature --max-tokens --timeout --option",
    "How it is asked": "--attempts --mode --shape --flat --analyse-first --confidence --votes",
    "Speed": "--jobs --engine",
    "What is kept": "--log --no-log --cache --cache-dir --no-cache",
}
_SECTION_OF = {flag: section for section, flags in _SECTIONS.items() for flag in flags.split()}


class SectionedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows: dict[str, list[tuple[str, str]]] = {section: [] for section in ("Options", *_SECTIONS)}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx)):
                rows[_SECTION_OF.get(max(option.opts, key=len), "Options")].append(row)
        for section in filter(rows.get, rows):
            with formatter.section(section):
                formatter.write_dl(rows[section])
