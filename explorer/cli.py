"""The `bayes-explorer` command: serve the app, report a link's numbers, or export static files."""

import argparse
import io
import json
import os
import sys
from pathlib import Path

lazy from explorer.api import read_table_file
lazy from explorer.core.arrays import suppress_float_warnings
lazy from explorer.core.errors import InputError
lazy from explorer.core.lists import split_entries
lazy from explorer.core.query import split_link
lazy from explorer.export.figure import describe_exported_data, evaluate_link, export_figure
lazy from explorer.export.lecture import describe_exported_tables, export_lecture
lazy from explorer.export.site import export_site
lazy from explorer.i18n.translator import Translator, get_language
lazy from explorer.lectures.file_format import parse_lecture_file
lazy from explorer.server import multiprocess, single_process
lazy from explorer.server.errors import StartupError
lazy from explorer.server.settings import read_settings
lazy from explorer.server.streamlit_compat import get_streamlit_help
lazy from explorer.topics.report import compute_report
lazy from explorer.topics.shared.tables.link_keys import load_table

MAX_PROCESSES = 64
_USAGE = """%(prog)s [--share] [--processes N] [Streamlit's flags]
       %(prog)s report LINK [--data FILE]
       %(prog)s export LINK|LECTURE.json|site -o PATH"""
_EPILOGUE = """commands:
  report LINK       print a page's numbers as JSON; see report --help
  export SOURCE     write a figure, a lecture or the course as static HTML; see export --help

Streamlit's flags are passed on. The usual ones:
  --server.port PORT         otherwise the first free port from 8501
  --server.address ADDRESS   listen on this address of the computer
  --server.baseUrlPath PATH  serve the app under /PATH
  --server.headless true     do not open a browser"""


def _parse_process_count(text: str) -> int:
    if text not in map(str, range(1, MAX_PROCESSES + 1)):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to {MAX_PROCESSES}, not “{text}”")
    return int(text)


def _run_server(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "bayes-explorer", _USAGE, "Serves Bayes Explorer: live figures for Bayesian inference.", _EPILOGUE,
        formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False,
    )  # fmt: skip
    parser.add_argument("--share", action="store_true", help="let the local network in; print an address and QR code")
    parser.add_argument("--processes", type=_parse_process_count, metavar="N", help="run N processes behind nginx")
    parser.add_argument("--help-streamlit", action="store_true", help="list all of Streamlit's flags")
    options, flags = parser.parse_known_args(arguments)
    try:
        if options.help_streamlit:
            print(get_streamlit_help())
        elif options.processes:
            multiprocess.serve(read_settings(flags, options.share), options.processes)
        else:
            single_process.serve(read_settings(flags, options.share))
    except StartupError as error:
        print(error, file=sys.stderr)
        return 2
    return 0


def _print_report(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("bayes-explorer report", description="Prints a page's numbers as JSON.")
    parser.add_argument("link", help="a whole URL, or page?query")
    parser.add_argument("--data", type=Path, metavar="FILE", help="a file that stands for an upload")
    options = parser.parse_args(arguments)
    page, query = split_link(options.link)
    try:
        report = compute_report(page, query, read_table_file(options.data) if options.data else None)
    except InputError as error:
        print(Translator(get_language(query.keys)).describe_error(error), file=sys.stderr)
        return 2
    print(json.dumps(report, ensure_ascii=False, indent=2))
    return 0


def _is_lecture_file(source: str) -> bool:
    return source.lower().endswith(".json") and "?" not in source


def _write_export(source: str, options: argparse.Namespace, translate: Translator) -> None:
    if source == "site":

        def print_progress(fraction: float) -> None:
            print(f"\r{fraction:.0%}", end="\n" if fraction == 1 else "", file=sys.stderr, flush=True)

        export_site(options.output, print_progress if sys.stderr.isatty() else None)
        return
    if _is_lecture_file(source):
        lecture, files = parse_lecture_file(read_table_file(source).content)
        document = export_lecture(lecture, files, translate.language)
        notice = describe_exported_tables(lecture, translate)
    else:
        (page, query), slider_keys = split_link(source), options.sliders and split_entries(options.sliders)
        with suppress_float_warnings():
            table = load_table(query, read_table_file(options.data) if options.data else None)
            document = export_figure(page, dict(query.keys), table, translate.language, slider_keys)
            notice = describe_exported_data(evaluate_link(page, dict(query.keys), table, translate.language))
    options.output.write_text(document, encoding="utf-8")
    if notice:
        print(notice, file=sys.stderr)


def _run_export(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("bayes-explorer export", description="Writes static HTML that needs no server.")
    parser.add_argument(
        "source", help="a link, for its figure; a lecture's JSON file; or the word site, for the course"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="the HTML file, or the site's directory")
    parser.add_argument("--sliders", metavar="KEYS", help="up to three slider keys of a link, separated by commas")
    parser.add_argument("--data", type=Path, metavar="FILE", help="a file that stands for an upload")
    parser.add_argument("--lang", choices=("en", "zh"), help="the language of a figure or a lecture")
    options = parser.parse_args(arguments)
    is_link = options.source != "site" and not _is_lecture_file(options.source)
    if not is_link and (options.sliders is not None or options.data):
        parser.error("--sliders and --data apply only to a link")
    translate = Translator(options.lang or get_language(split_link(options.source)[1].keys))
    try:
        _write_export(options.source, options, translate)
    except InputError as error:
        print(translate.describe_error(error), file=sys.stderr)
        return 2
    except OSError as error:
        print(translate("errors.export_unwritable", name=options.output, reason=error.strerror), file=sys.stderr)
        return 2
    return 0


_COMMANDS = {"report": _print_report, "export": _run_export}


def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    # Arrow's own allocator reserves a gigabyte of address space, which counts against a memory limit.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # The environment may ask for a code page that lacks Chinese and Greek.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:]
    try:
        command = _COMMANDS.get(arguments[0]) if arguments else None
        status = command(arguments[1:]) if command else _run_server(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        # Python flushes standard output again at exit, which would print a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    sys.exit(status)
