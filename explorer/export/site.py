"""The whole course and a gallery of every page, as a directory for any static host."""

import hashlib
import json
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

lazy from loky import get_reusable_executor

from explorer.core.arrays import suppress_float_warnings
from explorer.core.execution import Progress
from explorer.core.parameters import LANGUAGE
from explorer.course import progress as course_progress
from explorer.course.library import load_lessons
from explorer.export.chunk import encode_chunk
from explorer.export.document import build_document, compress_asset, list_assets, read_asset
from explorer.export.site_pages import SiteBuilder, list_routes
from explorer.i18n.translator import Translator
from explorer.topics.registry import TOPICS

_DATA_PREFIX = "bayes-explorer-data-"


def _export_route(builder: SiteBuilder, route: str) -> tuple[bytes, set[str]]:
    with suppress_float_warnings():
        chunk = builder.build_chunk(route)
        return encode_chunk(chunk), list_assets(chunk)


def _create_builder(language: str, lesson_names: Collection[str] | None, slugs: Sequence[str]) -> SiteBuilder:
    library = load_lessons(language)
    if library.errors:
        raise library.errors[0]
    lessons = [lesson for name, lesson in library.lessons.items() if lesson_names is None or name in lesson_names]
    return SiteBuilder(lessons, slugs, Translator(language))


def _build_index(routes: Sequence[str], data_directory: str, languages: Sequence[str]) -> str:
    manifest = {
        "languages": languages,
        "routes": routes,
        "data_directory": data_directory,
        "progress": {
            "storage_name": course_progress.STORAGE_NAME,
            "format": course_progress.FILE_FORMAT,
            "version": course_progress.FILE_VERSION,
            "file_name": course_progress.FILE_NAME,
        },
        "messages": {
            translate.language: {
                "invalid_progress": translate("errors.progress_other_file"),
                "load_failure": translate("export.load_failure"),
            }
            for translate in map(Translator, languages)
        },
    }
    title = Translator(languages[0])("common.app")
    return build_document(title, languages[0], manifest, {"styles.css": compress_asset("styles.css")})


def export_site(
    output_directory: Path,
    progress: Progress | None = None,
    *,
    lesson_names: Collection[str] | None = None,
    slugs: Sequence[str] = tuple(TOPICS),
    languages: Sequence[str] = LANGUAGE.options,
) -> None:
    """Write the site, using every core. Of what `output_directory` holds, only an earlier export is replaced.

    The keyword arguments select a part of the site. Raise InputError for an error in a lesson.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    builders = {language: _create_builder(language, lesson_names, slugs) for language in languages}
    routes = list_routes(builders[languages[0]].lessons, slugs)
    executor = get_reusable_executor(env={"OPENBLAS_NUM_THREADS": "1"})
    futures = {
        f"{language}/{route}.bin": executor.submit(_export_route, builder, route)
        for route in routes
        for language, builder in builders.items()
    }
    files: dict[str, bytes] = {}
    assets: set[str] = set()
    try:
        for path, future in futures.items():
            files[path], chunk_assets = future.result()
            assets |= chunk_assets - {"styles.css"}
            if progress:
                progress(len(files) / len(futures))
    finally:
        executor.shutdown(kill_workers=True)
    files |= {path: read_asset(path) for path in sorted(assets)}
    # A browser's stored copy is keyed by this name, so it covers the document too.
    digest = hashlib.sha256(b"".join([_build_index(routes, "", languages).encode(), *files.values()]))
    data_directory = _DATA_PREFIX + digest.hexdigest()[:10]
    for old_directory in output_directory.glob(f"{_DATA_PREFIX}*"):
        shutil.rmtree(old_directory)
    for path, content in files.items():
        (file := output_directory / data_directory / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    paths = {language: [*(f"{language}/{route}.bin" for route in routes), *sorted(assets)] for language in languages}
    declaration = f"self.SITE = {json.dumps({'directory': data_directory, 'paths': paths})};\n"
    (output_directory / "service_worker.js").write_bytes(declaration.encode() + read_asset("export/service_worker.js"))
    (output_directory / "index.html").write_text(_build_index(routes, data_directory, languages), encoding="utf-8")
