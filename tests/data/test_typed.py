import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.core.errors import InputError
from explorer.data.typed import read_typed, write_typed
from explorer.i18n.translator import Translator
from explorer.stats.observations import DataKind


@pytest.mark.parametrize(
    ("text", "kind", "values"),
    [
        ("３，5、4；2", DataKind.COUNT, [3, 5, 4, 2]),
        ("3,5 4\n2", DataKind.COUNT, [3, 5, 4, 2]),
        ("1,2,3\n4,5,6", DataKind.REAL, [1, 2, 3, 4, 5, 6]),
        ("100,200,300", DataKind.COUNT, [100, 200, 300]),
        ("1.5,0.25,0", DataKind.REAL, [1.5, 0.25, 0]),
        ("c(1.250, −2, 1/4, 50%, NA, 980)", DataKind.REAL, [1.25, -2, 0.25, 0.5, 980]),
        ("HhT t", DataKind.BINARY, [1, 1, 0, 0]),
        ("0110 1", DataKind.BINARY, [0, 1, 1, 0, 1]),
        ("正反正", DataKind.BINARY, [1, 0, 1]),
        ("", DataKind.BINARY, []),
    ],
)
def test_as_people_type(text, kind, values):
    assert read_typed("data", text, kind).values.tolist() == values


@pytest.mark.parametrize(
    ("text", "kind", "named"),
    [
        ("1,5 2,25 4", DataKind.REAL, "“1,5”"),
        ("1,5; 2", DataKind.REAL, "“1,5”"),
        ("1,250\n980", DataKind.COUNT, "“1,250”"),
        ("12,000", DataKind.COUNT, "“12,000”"),
        ("3, - 2", DataKind.REAL, "Item 2"),
        ("2 10³", DataKind.REAL, "“10³”"),
        ("1, 10, 0", DataKind.BINARY, "“10”"),
        ("1, 100, 0", DataKind.BINARY, "“100”"),
        ("1 2.5", DataKind.COUNT, "“2.5”"),
    ],
)
def test_what_is_unclear_or_wrong_is_named(text, kind, named):
    with pytest.raises(InputError) as caught:
        read_typed("data", text, kind)
    assert named in Translator("en").describe_error(caught.value)


PIECES = st.sampled_from([*"0011259..,,,  \n;e-+/%HT()，正", "NA", "e400", "000"]) | st.characters(codec="utf-8")


@given(
    st.lists(PIECES, max_size=12).map("".join),
    st.sampled_from([DataKind.BINARY, DataKind.COUNT, DataKind.REAL]),
    st.sampled_from(["", "", "1", "h"]),
)
def test_any_text_gives_values_that_read_back_or_a_message(text, kind, success):
    try:
        observations = read_typed("data", text, kind, success)
    except InputError as error:
        assert Translator("en").describe_error(error) != Translator("zh").describe_error(error)
        return
    assert kind.allows(observations.values).all()
    assert read_typed("data", write_typed(observations, kind), kind).values.tolist() == observations.values.tolist()
