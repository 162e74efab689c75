// Keyboard shortcuts of buttons.

const ARROW_KEYS = /^(Arrow|Home$|End$)/;
// The keys of a presenter's remote control.
const PLAY_KEYS = ["b", "."];
const PAGE_KEYS = /^Page(Up|Down)$/;

/** Whether the focused control has its own use for `key`. @param {Element} target @param {string} key */
function isHandledByControl(target, key) {
  if (target.matches("textarea, [contenteditable]")) return true;
  if (target.matches("input[type=text], select")) return !PAGE_KEYS.test(key);
  if (target.matches("input[type=range], input[type=radio], [role=tab], .be-table, pre") && ARROW_KEYS.test(key))
    return true;
  return (key === " " || key === "Enter") && target.matches("button, a, summary, input:not([type=range])");
}

/** Close a term's tooltip, or else a side panel. Return whether there was one. @param {HTMLElement} root @param {EventTarget | null} target */
function handleEscape(root, target) {
  if (target instanceof HTMLElement && target.matches(".term")) {
    target.blur();
    return true;
  }
  const closeButton = root.querySelector("dialog:modal") ? null : root.querySelector(".be-dialog.side .be-close");
  if (closeButton instanceof HTMLElement) closeButton.click();
  return closeButton !== null;
}

/** Click the button whose shortcut `event` is. An open modal dialog limits this to its own. @param {RenderContext} context @param {KeyboardEvent} event */
export function handleShortcut({ root, shortcuts }, event) {
  if (event.defaultPrevented || event.isComposing || event.repeat || event.ctrlKey || event.metaKey || event.altKey)
    return;
  if (event.key === "Escape" && handleEscape(root, event.target)) return event.preventDefault();
  if (!event.key || (event.target instanceof Element && isHandledByControl(event.target, event.key))) return;
  const scope = root.querySelector("dialog:modal") ?? root;
  const key = event.key.toLowerCase();
  for (const [button, keys] of shortcuts) {
    if (button.disabled || !scope.contains(button) || !keys.some((one) => one.toLowerCase() === key)) continue;
    event.preventDefault();
    button.click();
    return;
  }
  if (!root.classList.contains("presenting") || !PLAY_KEYS.includes(key)) return;
  const playButton = scope.querySelector(".be-play, .be-player .be-button.kind-primary");
  if (playButton instanceof HTMLElement) playButton.click();
}
