"""The things to try, and the way back to the work that they replace."""

from explorer.core.errors import truncate_text
from explorer.core.parameters import Choice
from explorer.core.query import Keys
from explorer.state.drafts import Drafts
from explorer.state.evaluation import Evaluation
from explorer.state.transitions import evaluate_edit, mark_unedited, set_aside
from explorer.views.controls import Button, Control, Edit, Select
from explorer.views.elements import Element, Fold, Group, Markdown, Text

_PRESET_ACTION, _RESTORE_ACTION = "preset:", "restore:"
_ACTIVE_PRESET = "preset"
_MAX_DESCRIBED_KEYS = 4


def clear_active_preset(slug: str, drafts: Drafts) -> None:
    """Stop showing the explanation of the last preset."""
    drafts.put(None, slug, _ACTIVE_PRESET)


def apply_preset_edit(evaluation: Evaluation, edit: Edit, drafts: Drafts) -> Evaluation | None:
    """Open the preset or the earlier state that `edit` names. Return None if it names neither."""
    topic, keys = evaluation.topic, evaluation.keys
    if edit.action.startswith(_RESTORE_ACTION):
        states = {f"{_RESTORE_ACTION}{index}": state for index, state in enumerate(drafts.list_earlier(topic.slug))}
        set_aside(topic, keys, drafts)
        clear_active_preset(topic.slug, drafts)
        return evaluation.with_keys(states.get(edit.action, keys))
    if not edit.action.startswith(_PRESET_ACTION):
        return None
    presets = (*topic.list_presets(evaluation.config), *topic.presets)
    preset = next((preset for preset in presets if _PRESET_ACTION + preset.name == edit.action), None)
    if preset is None:
        return evaluation
    set_aside(topic, keys, drafts)
    if preset.keeps_state:
        opened = evaluate_edit(evaluation, Edit(preset.keys), drafts)
    else:
        opened = evaluation.with_keys(dict(preset.keys))
    mark_unedited(topic.slug, opened.keys, drafts)
    choices = {key: opened.keys[key] for key, one in opened.parameters.items() if isinstance(one, Choice)}
    drafts.put(
        {_ACTIVE_PRESET: preset.name} | {key: choices[key] for key in choices.keys() & preset.keys.keys()},
        topic.slug,
        _ACTIVE_PRESET,
    )
    return opened


def _describe_state(keys: Keys, evaluation: Evaluation) -> str:
    """Name a state by its first differences from the current one, in the words of the page's controls."""
    translate, current_keys = evaluation.translate, evaluation.keys
    controls = {element.key: element for element in evaluation.view.iterate() if isinstance(element, Control)}
    parts = []
    for key in [key for key in keys if keys[key] != current_keys.get(key)][:_MAX_DESCRIBED_KEYS]:
        control, text = controls.get(key), truncate_text(keys[key])
        if isinstance(control, Select):
            parts.append(control.options.get(text, text))
        elif control or translate.has(f"params.{key}"):
            parts.append((control.label if control else translate(f"params.{key}")) + translate("common.colon") + text)
        else:
            parts.append(text)
    return " · ".join(parts) or translate("shell.earlier_state")


def build_presets(evaluation: Evaluation, drafts: Drafts) -> list[Element]:
    """Return the preset buttons, the explanation of the last one used, and the list of earlier work."""
    topic, translate, keys = evaluation.topic, evaluation.translate, evaluation.keys
    slug, active_keys = topic.slug, dict(drafts.get(topic.slug, _ACTIVE_PRESET) or {})
    active_name = active_keys.pop(_ACTIVE_PRESET, "")
    is_active = bool(active_name) and active_keys.items() <= keys.items() and translate.has(f"{slug}.see.{active_name}")
    buttons = [
        Button(
            translate(f"{slug}.try.{preset.name}"),
            action=_PRESET_ACTION + preset.name,
            is_pressed=is_active and preset.name == active_name,
            name=f"preset-{preset.name}",
        )
        for preset in topic.list_presets(evaluation.config)
    ]
    earlier = [(index, state) for index, state in enumerate(drafts.list_earlier(slug)) if state != keys]
    if is_active and earlier:
        action = f"{_RESTORE_ACTION}{earlier[0][0]}"
        buttons.append(Button(translate("shell.back_to_work"), action=action, kind="quiet", icon="undo"))
    elements: list[Element] = [Text(translate("common.try"), "heading"), Group(buttons, "row")] if buttons else []
    if is_active:
        elements.append(Markdown(translate(f"{slug}.see.{active_name}"), name="preset-explanation", reveals=True))
    if earlier:
        restore_buttons = [
            Button(_describe_state(state, evaluation), action=f"{_RESTORE_ACTION}{index}", kind="quiet", icon="undo")
            for index, state in earlier
        ]
        elements.append(Fold(translate("shell.earlier_work", count=len(earlier)), restore_buttons, name="earlier-work"))
    return elements
