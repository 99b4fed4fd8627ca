import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.testing import adversaries, learners, loss_sequences
from arena.testing.replay import as_python
from arena.testing.strategies import explore


@given(loss_sequences(experts=3, rounds=st.integers(2, 9), loss_range=(-0.3, 0.1)))
def test_losses_have_the_size_and_range_asked_for(losses):
    assert losses.shape[1] == 3
    assert 2 <= len(losses) <= 9
    assert losses.min() >= -0.3
    assert losses.max() <= 0.1


def test_losses_include_each_kind_of_awkward_sequence():
    drawn = []
    explore(loss_sequences(experts=st.integers(2, 3)), 150, drawn.append)
    gaps = np.concatenate([np.ptp(losses, axis=1) for losses in drawn])
    assert any(set(losses.flat) == {0, 1} for losses in drawn)
    assert any(set(losses.flat) == {0, 0.5, 1} for losses in drawn)
    assert (gaps == 0).any()
    assert ((gaps > 0) & (gaps < 1e-8)).any()
    loops = [x for x in drawn if len(x) > 30 and (x[:28] == x[2:30]).all()]
    assert any((losses[0] != losses[1]).any() for losses in loops)


def test_losses_with_no_range_have_any_sign_and_scale():
    drawn = []
    explore(loss_sequences(2, 3, loss_range=None), 60, drawn.append)
    assert np.min(drawn) < -100
    assert np.max(drawn) > 1e6


@given(learners(), adversaries(), st.integers(1, 5))
def test_every_drawn_learner_can_meet_every_drawn_adversary(learner, adversary, experts):
    history = arena.play(learner, adversary, experts, rounds=10)
    paid = (history.weights * history.losses).sum()
    assert history.regret == pytest.approx(paid - history.losses.sum(axis=0).min())


@given(loss_sequences(loss_range=None))
def test_losses_written_as_python_read_back_exactly(losses):
    assert eval(as_python(losses)) == losses.tolist()


def test_a_loop_is_written_once():
    losses = np.array([[0, 0.5]] + [[0, 1], [1, 0]] * 42 + [[1, 1]] * 16)
    assert as_python(losses) == "[[0, 0.5]] + [[0, 1], [1, 0]] * 42 + [[1, 1]] * 16"
