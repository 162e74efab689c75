"""The one definition of a page."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from explorer.core.arrays import Array
from explorer.core.execution import Executor
from explorer.core.query import Changes, Keys, Query
from explorer.data.tables import File, Table
from explorer.i18n.translator import Translator
from explorer.stats.observations import DataKind
lazy from explorer.views.controls import Edit
lazy from explorer.views.view import View

type Report = dict[str, Any]


@dataclass(frozen=True)
class Preset:
    """A thing to try. Its button is the string `<slug>.try.<name>`, and `<slug>.see.<name>` says what to look for.

    It opens the page with exactly `keys`. With `keeps_state`, it changes only those keys of the current state.
    """

    name: str
    keys: Mapping[str, str]
    keeps_state: bool = False


@dataclass(frozen=True)
class Alternative:
    """A key whose values each keep their own draft of some other keys.

    When `key` changes, the keys in its scope are saved under the old value, and those saved under the new value return.
    The scope is `owned_keys`, or if that is None, every key except `shared_keys`. Drafts are kept separately for each
    value of the keys in `within`.

    Keys that merely fall out of use when a select changes are saved and restored without a declaration.
    """

    key: str
    owned_keys: Collection[str] | None = None
    shared_keys: Collection[str] = ()
    within: Sequence[str] = ()


@dataclass(frozen=True)
class ColumnRole:
    """A link key that names a column, labelled `params.<label or key>`. A `kind` of None accepts any text."""

    key: str
    kind: DataKind | None = None
    is_optional: bool = False
    label: str = ""


@dataclass(frozen=True)
class TableRequest:
    """A topic's need for the user's table. `dependent_keys` are reset when the data change.

    `column_keys` are keys other than the roles' that list column names, and so follow a column that is renamed.
    """

    roles: Sequence[ColumnRole] = ()
    dependent_keys: Collection[str] = ()
    column_keys: Collection[str] = ()


class Topic[Config, Result](ABC):
    """A page: how its link is validated, computed, reported and shown. Implementations hold no state.

    The strings `<slug>.title`, `<slug>.heading` and `<slug>.summary` name it in menus, on the page and in the gallery.
    """

    slug: ClassVar[str]
    presets: ClassVar[Sequence[Preset]] = ()
    alternatives: ClassVar[Sequence[Alternative]] = ()

    @abstractmethod
    def parse_config(self, query: Query, table: Table | None) -> Config:
        """Read and validate every key that the page uses, display keys included. Raise InputError on a bad one."""

    @abstractmethod
    def compute_result(self, config: Config, executor: Executor) -> Result:
        """Compute the page's numbers, running long jobs through `executor`."""

    @abstractmethod
    def build_report(self, result: Result) -> Report:
        """Return the numbers that `report` prints."""

    @abstractmethod
    def build_view(self, result: Result, translate: Translator) -> View:
        """Return the figures, controls and text that show `result`."""

    def generate_script(self, result: Result) -> str | None:
        """Return a standalone script that prints the page's numbers, or None if no such script exists."""
        return None

    def get_draws(self, result: Result) -> Mapping[str, Array] | None:
        """Return the draws of each quantity as (chains, draws), or None if the page has none."""
        return None

    def list_presets(self, config: Config) -> Sequence[Preset]:
        """Return the presets that suit `config`."""
        return self.presets

    def apply_edit(self, config: Config, keys: Keys, edit: Edit) -> Changes:
        """Translate a user's action into changes of link keys. Raise InputError to refuse it and change nothing.

        `keys` are the current keys, which may be invalid; `config` is then that of the last valid ones.
        """
        return edit.changes

    def request_table(self, keys: Keys) -> TableRequest | None:
        """Return what these keys need of the user's table, or None. It must not raise: the keys may be invalid."""
        return None

    def list_used_columns(self, config: Config) -> Collection[str] | None:
        """Return the columns that the result uses, or None if they are those that the table request's roles name."""
        return None

    def get_example_table(self, config: Config, translate: Translator) -> tuple[File, Changes] | None:
        """Return the built-in table on show as a file that the user can edit, with the keys that then change."""
        return None

    def export_problem(self, keys: Keys) -> Keys | None:
        """Return the keys of the model, prior and data that other pages may continue with, or None."""
        return None

    def import_problem(self, problem: Keys, own_keys: Keys) -> Keys:
        """Return the keys that open this page on `problem`, given `own_keys`, the page as it was left.

        Raise InputError, with the reason, if the page works on shared problems but cannot show this one.
        """
        return own_keys
