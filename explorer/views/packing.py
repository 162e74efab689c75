"""Figures as bytes for the browser: a JSON header, then arrays. web/unpack.js reads them."""

import json
from typing import Any

import numpy as np

from explorer.core.arrays import Array, Real, Values
from explorer.views.figure import SPACING, Figure, Mark, Panel, RichText
from explorer.views.formulas import render_formula_frames

# A coordinate is a fraction of its panel. Fractions from -0.5 to 1.5 fill 16 bits, and the last code is NaN.
# The count is even, so that 0, 0.5 and 1 are exact.
_CODES_PER_PANEL = 32766
_NAN_CODE = 65535
_TYPE_NAMES = {"B": "uint8", "H": "uint16", "f": "float32"}
_STATIC_FIELDS = ("shape", "role", "panel", "style", "trails", "is_revealing")


class Packer:
    """Collects the arrays of one message. Equal arrays are stored once."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []
        self._offsets: dict[bytes, int] = {}
        self._size = 0

    def add_array(self, values: Array) -> dict[str, Any]:
        """Store a uint8, uint16 or float32 array of at most two dimensions, and return its reference."""
        row_count, column_count = (1, 1, *values.shape)[-2:]
        content = values.tobytes()
        if content not in self._offsets:
            self._offsets[content] = self._size
            self._chunks.append(content + bytes(-len(content) % 4))
            self._size += len(self._chunks[-1])
        type_name = _TYPE_NAMES[values.dtype.char]
        return {"offset": self._offsets[content], "rows": row_count, "columns": column_count, "type": type_name}

    def add_fractions(self, panel: Panel, axis: int, values: Real) -> dict[str, Any]:
        """Store `values` as 16-bit fractions of the panel's `axis` (0 for x, 1 for y), and return their reference."""
        codes = panel.to_fractions(axis, values) * _CODES_PER_PANEL + (_CODES_PER_PANEL + 1) / 2
        codes = np.minimum(np.maximum(codes, 0), 2 * _CODES_PER_PANEL)
        return self.add_array(np.fmin(codes, _NAN_CODE).astype(np.uint16))

    def finish(self, header: dict[str, Any]) -> bytes:
        """Return the message: the length of `header`, its JSON, and the arrays."""
        return _join_message(header, self._chunks)


def _join_message(header: dict[str, Any], chunks: list[bytes]) -> bytes:
    text = json.dumps(header, ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode(errors="replace")
    text += b" " * (-len(text) % 4)
    return b"".join([len(text).to_bytes(4, "little"), text, *chunks])


def _find_header_end(packed: bytes) -> int:
    return 4 + int.from_bytes(packed[:4], "little")


def read_header(packed: bytes) -> dict[str, Any]:
    """Return the JSON header of a message."""
    header: dict[str, Any] = json.loads(packed[4 : _find_header_end(packed)])
    return header


def read_array(packed: bytes, reference: dict[str, Any]) -> Array:
    """Return the (rows, columns) array of a message that `reference`, an entry of its header, points to."""
    shape, offset = (reference["rows"], reference["columns"]), _find_header_end(packed) + reference["offset"]
    return np.frombuffer(packed, reference["type"], shape[0] * shape[1], offset).reshape(shape)


def _has_frames(text: RichText | None) -> bool:
    return any(isinstance(part, list) for part in text or ())


def _encode_fields(packer: Packer, mark: Mark, panel: Panel, *, omits_constants: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name in ("x", "y", "between", "z", "first"):
        if (values := getattr(mark, name)) is None:
            continue
        values = np.asarray(values)
        if omits_constants and (values.ndim < 2 or len(values) == 1):
            continue
        if name == "z":
            fields[name] = packer.add_array((np.nan_to_num(np.clip(values, 0, 1)) * 255 + 0.5).astype(np.uint8))
        elif name == "first":
            fields[name] = np.ravel(values).tolist()
        else:
            fields[name] = packer.add_fractions(panel, 1 if name == "y" else 0, values)
    if mark.text and (not omits_constants or _has_frames(mark.text)):
        fields["text"] = mark.text
    return fields


def encode_sweep(packer: Packer, figure: Figure, key: str, changes: Values) -> dict[str, Any]:
    """Return the frames of the slider `key`, without the fields that it does not move. `changes` has a row a stop."""
    scene = figure.draw({**figure.values, **changes})
    marks = [_encode_fields(packer, mark, figure.panels[mark.panel], omits_constants=True) for mark in scene.marks]
    sentence = scene.sentence if _has_frames(scene.sentence) else None
    stops = np.ravel(changes[key]).tolist()
    formula = render_formula_frames(scene.formula) if _has_frames(scene.formula) else None
    return {"stops": stops, "marks": marks, "sentence": sentence, "formula": formula}


def encode_figure(packer: Packer, figure: Figure) -> dict[str, Any]:
    """Return the header of `figure` at its current values."""
    scene = figure.draw(figure.values)
    return {
        "panels": [vars(panel) for panel in figure.panels],
        "height": figure.height,
        "phone_height": figure.phone_height,
        "spacing": packer.add_array(SPACING.astype(np.float32)),
        "marks": [
            {name: getattr(mark, name) for name in _STATIC_FIELDS}
            | _encode_fields(packer, mark, figure.panels[mark.panel], omits_constants=False)
            for mark in scene.marks
        ],
        "sentence": scene.sentence,
    }


def pack_sweep(figure: Figure, key: str, changes: Values) -> bytes:
    """Return `encode_sweep` as a message."""
    packer = Packer()
    return packer.finish(encode_sweep(packer, figure, key, changes))


def pack_figure(figure: Figure) -> bytes:
    """Return `encode_figure` as a message."""
    packer = Packer()
    return packer.finish(encode_figure(packer, figure))
