import threading

import pytest

from slidebox.support.parallel import shared_map
from slidebox.support.standby import Offer


def test_threads_share_the_items_and_results_keep_their_order():
    all_three = threading.Barrier(3, timeout=60)

    def doubled(item):
        all_three.wait()
        return 2 * item

    assert shared_map(doubled, [3, 1, 2], 3) == [6, 2, 4]


def test_an_error_in_another_thread_reaches_the_caller():
    both, caller = threading.Barrier(2, timeout=60), threading.current_thread()

    def fails_elsewhere(_):
        both.wait()
        if threading.current_thread() is not caller:
            raise KeyError("elsewhere")

    with pytest.raises(KeyError, match="elsewhere"):
        shared_map(fails_elsewhere, [0, 1], 2)


def test_a_task_may_share_work_of_its_own():
    sums = shared_map(lambda count: sum(shared_map(abs, range(count), 2)), [3, 4, 5], 2)
    assert sums == [3, 6, 10]


def test_closed_offers_need_no_new_threads_and_are_not_taken_up_late():
    Offer(int).close()
    before, closed, late = threading.active_count(), set(), []
    for index in range(200):
        Offer(lambda index=index: late.append(index in closed)).close()
        closed.add(index)
    done = threading.Event()
    last = Offer(done.set)  # the same thread, which has passed all the others by then
    assert done.wait(60)
    last.close()
    assert threading.active_count() <= before and not any(late)
