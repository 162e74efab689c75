"""Nothing that the user enters on Updating is lost or swapped."""

import pytest

from explorer.core.errors import InputError
from explorer.topics.updating.topic import TOPIC
from explorer.views.controls import Edit
from tests.client import Client
from tests.links import compute_numbers


def select_keys(client, *names):
    return [client.keys.get(name) for name in names]


def test_an_example_and_back_keeps_the_prior_and_the_data():
    client = Client("updating?a=5&b=7&successes=3&trials=12").change(source="example")
    assert select_keys(client, "a", "example", "successes") == ["1", "placenta", None]
    assert select_keys(client.change(source="sliders"), "a", "b", "successes", "trials") == ["5", "7", "3", "12"]


def test_each_source_starts_from_the_present_data_and_keeps_its_own():
    client = Client("updating?a=5").press("＋ Success").change(source="typed")
    text = client.keys["data"]
    assert (text.count("H"), len(text), client.keys["a"]) == (5, 11, "5")
    assert "HHH" not in text
    client.press("＋ Failure").change(source="simulate").press("Draw one more")
    assert client.keys["simulate"] == "21"
    assert client.change(source="typed").keys["data"] == text + "T"


def test_a_typed_regression_survives_a_preset_and_a_change_of_model():
    client = Client("updating?model=regression&data=1,3,2&data_x=1,2,3")
    client.change(model="gamma-poisson").change(model="regression")
    assert select_keys(client, "data", "data_x") == ["1,3,2", "1,2,3"]
    client.press("Predict far from the data")
    assert client.keys["source"] == "example"
    assert select_keys(client.change(source="typed"), "data", "data_x") == ["1,3,2", "1,2,3"]


def test_a_click_adds_a_point_to_an_example_and_keeps_its_prior():
    client = Client("updating?model=regression").change(point="3,-4.5")
    assert select_keys(client, "source", "kappa1") == ["typed", "10"]
    assert (client.keys["data_x"].split(",")[-1], client.keys["data"].split(",")[-1]) == ("3", "-4.5")


def test_seen_leaves_the_address_in_two_groups_and_returns():
    client = Client("updating?data=HHTHT&seen=2").change(view="groups")
    assert "seen" not in client.keys
    assert "Beta}(5," in client.get_element("formula").children[0].children[1].latex
    assert client.change(view="posterior").keys["seen"] == "2"


def test_a_second_prior_and_typed_second_group_are_kept_when_switched_off():
    client = Client("updating?successes2=5&trials2=9").change(group_priors="separate").change(a2="9")
    client.change(source2="typed").change(data2="HHH").change(group_priors="shared").change(source2="sliders")
    assert select_keys(client, "a2", "data2", "successes2") == [None, None, "5"]
    assert select_keys(client.change(group_priors="separate").change(source2="typed"), "a2", "data2") == ["9", "HHH"]


@pytest.mark.parametrize("data", ["data=3,4", "total=7&n=2", "example=horse-kicks"])
@pytest.mark.parametrize("entry", ["-3", "2.5", "six", "4 -1"])
def test_a_refused_observation_is_not_added(data, entry):
    client = Client(f"updating?model=gamma-poisson&{data}")
    keys = dict(client.keys)
    client.press("Add one", new_observation=entry)
    assert client.keys == keys
    assert entry in client.get_element("new_observation").error


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("data=1, 2", {"data": "1, 2, 6"}),
        ("data=1 2", {"data": "1 2 6"}),
        ("data=[1,2]", {"data": "1,2,6"}),
        ("data=", {"data": "6"}),
        ("mean=2&sd=1&n=3", {"mean": "3", "n": "4"}),
    ],
)
def test_an_observation_is_added_in_the_users_notation(keys, expected):
    client = Client(f"updating?model=normal-mean&{keys}").press("Add one", new_observation="6")
    assert client.keys.items() >= expected.items()


def test_nothing_is_added_while_a_file_is_awaited():
    client = Client("updating?data=HT").change(source="file")
    assert client.press("＋ Success").keys["source"] == "file"
    assert client.change(source="typed").keys["data"] == "HT"


def test_new_data_bring_all_observations_into_use():
    assert "seen" not in Client("updating?data=HHTHT&seen=4").send(Edit({"data": "HT"})).keys


@pytest.mark.parametrize("form_keys", [{"form": "jeffreys"}, {"form": "drawn", "drawn": "0,1,0"}])
def test_a_prior_that_is_not_conjugate_is_not_replaced(form_keys):
    with pytest.raises(InputError, match="prior_not_conjugate"):
        TOPIC.import_problem({"model": "beta-binomial", "a": "2", "b": "2", **form_keys}, {})


def test_a_prior_found_from_an_interval_arrives_as_its_parameters():
    client = Client("priors?between=0.2,0.8").open("updating")
    assert (client.errors, client.keys["a"] != "2") == ([], True)
    assert compute_numbers(client.link)["prior"]["eti"] == pytest.approx([0.2, 0.8], abs=1e-3)


def test_a_new_prior_from_another_page_keeps_the_question_and_new_data_do_not():
    own_keys = Client("updating?data=HHT&lower=0.5&seen=2").keys
    problem = TOPIC.export_problem(own_keys)
    assert TOPIC.import_problem(problem | {"a": "9"}, own_keys) == own_keys | {"a": "9"}
    assert not TOPIC.import_problem(problem | {"data": "H"}, own_keys).keys() & {"seen", "lower"}


def test_messages_use_the_visible_labels():
    (message,) = Client("updating?lang=zh&successes=12&trials=10").errors
    assert ("成功次数" in message, "试验次数" in message, "trials" in message) == (True, True, False)


@pytest.mark.parametrize("name", ["Paris, TX", "a; b", 'the ""best""', "甲、乙"])
def test_a_category_with_a_separator_in_its_name_stays_whole_as_typed_text(name):
    client = Client("updating?model=dirichlet-categorical&source=file")
    client.upload("cities.csv", f'city\n"{name}"\nRome\n"{name}"\nRome\nRome\n'.encode())
    table = client.get_element("summary")
    assert len(table.header) == 3
    assert client.change(source="typed").get_element("summary") == table


def test_the_group_column_is_offered_whatever_the_letter_case_of_the_view():
    client = Client("updating?view=Groups&source=file").upload("trial.csv", b"won,arm\n1,a\n0,b\n1,b\n0,a\n")
    assert client.get_element("group") is not None
