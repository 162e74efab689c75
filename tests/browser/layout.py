"""Finds layout faults in the page that a browser shows."""

_FIND_FAULTS = """async () => {
  await document.fonts.ready;
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  const faults = [];
  const describe = (node) => node.textContent.slice(0, 60);
  // A text's box is taller than its glyphs.
  const getGlyphBox = (node) => {
    const { left, right, top, bottom, width, height } = node.getBoundingClientRect();
    const [dx, dy] = node.hasAttribute("transform") ? [0.2 * width, 0.5] : [0.5, 0.2 * height];
    return { left: left + dx, right: right - dx, top: top + dy, bottom: bottom - dy };
  };
  const isOutside = (box, frame) => box.left < frame.left - 1 || box.right > frame.right + 1;
  for (const stage of document.querySelectorAll(".be-stage")) {
    if (!stage.checkVisibility()) continue;
    const frame = stage.getBoundingClientRect();
    const texts = [...stage.querySelectorAll("svg.be-layer text")];
    if (texts.some((text) => !text.textContent)) faults.push("a label has no room");
    const labels = texts.filter((text) => text.textContent.trim()).map((text) => [text, getGlyphBox(text)]);
    for (const [index, [text, box]] of labels.entries()) {
      if (isOutside(box, frame) || box.top < frame.top - 1 || box.bottom > frame.bottom + 1)
        faults.push(`label outside its figure: ${describe(text)}`);
      for (const [otherText, other] of labels.slice(index + 1)) {
        if (box.left < other.right && other.left < box.right && box.top < other.bottom && other.top < box.bottom)
          faults.push(`labels overlap: ${describe(text)} | ${describe(otherText)}`);
      }
    }
  }
  for (const math of document.querySelectorAll("math")) {
    if (!math.checkVisibility() || math.closest("table")) continue;
    const frame = math.closest(".be-formula, .be-markdown").getBoundingClientRect();
    const isClipped = isOutside(math.getBoundingClientRect(), frame) || math.scrollWidth > math.clientWidth + 3;
    if (isClipped) faults.push(`clipped formula: ${describe(math)}`);
  }
  for (const node of document.querySelectorAll(".be-invalid-formula"))
    faults.push(`invalid formula: ${describe(node)}`);
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  return faults;
}"""


def find_layout_faults(page):
    """Return a description of each clipped or invalid formula, and of each label that is hidden or overlaps another."""
    return page.evaluate(_FIND_FAULTS)
