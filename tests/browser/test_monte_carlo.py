from playwright.sync_api import expect


def test_the_sentence_follows_the_draws_and_the_envelope_during_a_drag(tab):
    tab.open("monte-carlo")
    assert len({tab.sentence.inner_text() for _ in tab.drag("draws", 0.2, 0.9, 4)}) == 4
    tab.wait_until_idle().choose("method", "rejection")
    assert len({tab.sentence.inner_text() for _ in tab.drag("envelope", 0.4, 0.1, 3)}) == 3
    expect(tab.get_element("verdict")).to_contain_text("The envelope does not cover the target.")


def test_a_step_of_the_markov_chain_is_explained(tab):
    tab.open("monte-carlo?method=markov&speed=slow&at=0").press("Step forward")
    expect(tab.sentence).to_contain_text("1: 60%, 2: 30%, 3: 10%")
