"""Deep Q-learning on a pole balanced on a cart: Keras trains, and vivace acts.

Most of such a loop's time goes to asking the network about one state at a time. This runs the same
loop with each way of asking, and prints the steps a second.

    python examples/dqn.py
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

import vivace

Array = NDArray[Any]
STEPS_BETWEEN_UPDATES = 4
UPDATES_BETWEEN_TARGETS = 50
BATCH = 64


def advance(state: Array, action: int) -> tuple[Array, bool]:
    """Push the cart for 20 ms. Return the next state, and whether the pole or cart is lost."""
    position, speed, angle, spin = state
    sin, cos = math.sin(angle), math.cos(angle)
    push = ((10 if action else -10) + 0.05 * spin**2 * sin) / 1.1
    turn = (9.8 * sin - cos * push) / (0.5 * (4 / 3 - 0.1 * cos**2 / 1.1))
    state = state + 0.02 * np.array([speed, push - 0.05 * turn * cos / 1.1, spin, turn])
    return state, abs(position) > 2.4 or abs(angle) > 0.21


class Reader:
    """Answers with a copy of the network's weights, which `refresh` brings up to date."""

    def __init__(self, network: Any, way: str) -> None:
        self.network = network
        self.ask: Callable[[Array], Array]
        self.copy = vivace.from_keras(network) if way == "vivace" else None
        if self.copy is not None:
            self.ask = self.copy.predict
        elif way == "predict":
            self.ask = lambda x: network.predict(x, batch_size=BATCH, verbose=0)
        else:
            self.ask = network.predict_on_batch

    def refresh(self) -> None:
        if self.copy is not None:
            self.copy.set_weights(self.network.get_weights())


def learn(way: str, steps: int) -> tuple[float, float]:
    """Return the steps a second, and the mean length of the last ten episodes."""
    keras.utils.set_random_seed(0)
    rng = np.random.default_rng(0)
    hidden = [keras.layers.Dense(64, "relu") for _ in range(2)]
    network = keras.Sequential([keras.Input((4,)), *hidden, keras.layers.Dense(2)])
    network.compile(keras.optimizers.Adam(2e-3), "huber")
    frozen = keras.models.clone_model(network)
    actor, target = Reader(network, way), Reader(frozen, way)
    # Keras traces its functions on first use, which is not what this measures.
    network.train_on_batch(np.zeros((BATCH, 4)), np.zeros((BATCH, 2)))
    for rows in (1, BATCH):
        actor.ask(np.zeros((rows, 4)))
        target.ask(np.zeros((rows, 4)))

    before, after = np.zeros((2, steps, 4))
    actions, alive = np.zeros((2, steps), int)
    state, lengths = rng.uniform(-0.05, 0.05, 4), [0]
    start = time.perf_counter()
    for step in range(steps):
        best = int(actor.ask(state[None]).argmax())
        action = int(rng.integers(2)) if rng.random() < max(0.05, 1 - step / 2000) else best
        before[step], actions[step] = state, action
        state, lost = advance(state, action)
        after[step], alive[step] = state, not lost
        lengths[-1] += 1
        if lost or lengths[-1] == 500:
            state, lengths = rng.uniform(-0.05, 0.05, 4), [*lengths, 0]

        if step % (STEPS_BETWEEN_UPDATES * UPDATES_BETWEEN_TARGETS) == 0:
            frozen.set_weights(network.get_weights())
            target.refresh()
        if step % STEPS_BETWEEN_UPDATES == 0:
            rows_drawn = rng.integers(0, step + 1, BATCH)
            future = 0.99 * alive[rows_drawn] * target.ask(after[rows_drawn]).max(axis=1)
            wanted = np.array(actor.ask(before[rows_drawn]))
            wanted[np.arange(BATCH), actions[rows_drawn]] = 1 + future
            network.train_on_batch(before[rows_drawn], wanted)
            actor.refresh()
    return steps / (time.perf_counter() - start), float(np.mean(lengths[-11:-1]))


if __name__ == "__main__":
    for name, count in (("predict", 100), ("predict_on_batch", 6000), ("vivace", 6000)):
        rate, length = learn(name, count)
        print(f"{name:<17} {rate:6.0f} steps a second; after {count}, episodes last {length:.0f}")
