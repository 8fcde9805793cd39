from concurrent.futures import ThreadPoolExecutor, wait

from prmplatform.ops.turns import Turns


def test_the_next_one_waits_until_the_turn_is_given_back():
    turns = Turns(seconds=600)
    assert turns.take()
    with ThreadPoolExecutor() as threads:
        second = threads.submit(turns.take)
        assert not wait([second], timeout=0.05).done
        turns.give_back()
        assert second.result()


def test_nobody_waits_for_a_slow_holder_and_turns_go_on_after_it():
    turns = Turns(seconds=0.01)
    assert [turns.take(), turns.take(), turns.take()] == [True, False, False]
    turns.give_back()
    assert turns.take()
