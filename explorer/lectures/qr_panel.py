"""The panel that shows the current address as a QR code."""

lazy import segno

from explorer.core.errors import InputError
from explorer.core.parameters import LANGUAGE
from explorer.lectures.editor import get_lecture_state
from explorer.lectures.host_keys import HIDDEN, ON, PRESENTING, is_hiding
from explorer.lectures.student_address import build_relative_url, find_student_address
from explorer.state.session import Session
from explorer.topics.shared.tables.link_keys import COPY, FILE_ID
from explorer.views.controls import TextBox
from explorer.views.elements import Dialog, Element, Fold, Group, Image, Note, Text

# The capacity of the largest QR code.
MAX_QR_BYTES = 2953
# Past this length, a phone at the back of a hall may not resolve the modules.
_DENSE_LINK_LENGTH = 600


def encode_qr_image(link: str) -> str:
    """Return the QR code of `link` as a `data:` URL. Raise InputError if the link does not fit."""
    if (byte_count := len(link.encode())) > MAX_QR_BYTES:
        raise InputError("too_long_for_code", size=f"{byte_count:,}", limit=f"{MAX_QR_BYTES:,}")
    # Any mask scans, and scoring all eight takes longer than the rest of the page.
    return segno.make_qr(link, error="L", encoding="utf-8", mask=2).svg_data_uri(light="#fff", omitsize=True)


def _build_page_link(session: Session) -> str:
    # The students' screens must not show what the class is still predicting.
    mode_keys = {PRESENTING: ON, HIDDEN: ON} if is_hiding(session) else {}
    return build_relative_url(session.page, {LANGUAGE.name: session.language} | session.keys | mode_keys)


def _build_code(session: Session, entered_address: str) -> tuple[list[Element], list[Element]]:
    """Return the image, if the link fits one, and the text beside it."""
    translate, keys = session.translate, session.keys
    address = find_student_address(
        session.origin, session.listening_address, entered_address, session.find_lan_address()
    )
    link = f"{address.base_url}/{_build_page_link(session)}"
    texts: list[Element] = []
    if address.warning_code:
        texts.append(Note(translate(f"lecture.unreachable.{address.warning_code}"), "likelihood"))
    if COPY.name in keys:
        texts.append(Note(translate("lecture.code_has_table"), "likelihood"))
    elif FILE_ID.name in keys:
        texts.append(Note(translate("lecture.code_lacks_table"), "likelihood"))
    link_text = Text(link, name="student-link", style="student-link")
    # The link spells out defaults that were computed from the posterior.
    texts.append(Fold(translate("lecture.show_link"), [link_text], name="link") if is_hiding(session) else link_text)
    try:
        image = Image(encode_qr_image(link), translate("lecture.code_description"), style="qr-code")
    except InputError as error:
        return [], [*texts, Note(translate.describe_error(error), "rejected")]
    if len(link) > _DENSE_LINK_LENGTH:
        texts.append(Text(translate("lecture.dense"), "aside"))
    return [image], texts


def build_qr_panel(session: Session) -> Dialog:
    """Return the panel with the QR code, the link, and the box for another address."""
    translate, entered_address, message = session.translate, get_lecture_state(session).get("address", ""), ""
    try:
        images, texts = _build_code(session, entered_address)
    except InputError as error:
        images, texts, message = [], [], translate.describe_error(error)
    address_box = TextBox(
        "lecture:address",
        translate("lecture.address"),
        translate("lecture.address_hint"),
        max_length=200,
        text=entered_address,
        error=message,
    )
    content = Group([*images, Group([*texts, address_box], style="qr-text")], "row", style="qr-content")
    title = translate("lecture.scan")
    return Dialog(title, [content], "lecture:close", is_modal=False, name="qr-panel", style="qr-panel")
