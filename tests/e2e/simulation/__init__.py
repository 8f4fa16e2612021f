"""One seeded test of the whole product: the real program against a naive model.

| Module | Holds |
|---|---|
| `schema` | The table's columns and settings, as a seed draws them and its steps change them |
| `model` | What the history should be, worked out from scratch from all the files so far |
| `world` | The project on disk, and the commands that are run on it |
| `endpoint` | A server that runs beside the steps |
| `steps` | The things that happen. A new kind is one function with `@step` above it |
| `checks` | What must hold after each step |
| `downstream` | The same for the feed, the marks and a published table |
| `asking` | What those two share |

A seed fixes every choice. Only the moment of a kill, and who wins a race, are left to chance.
"""

import random

from simulation.checks import check_everything
from simulation.steps import STEPS, deliver
from simulation.world import World

LENGTH = 16


def simulate(seed, folder):
    """Raises AssertionError at the first broken promise, with the steps that led to it."""
    rng = random.Random(seed)
    world = World(rng, folder)
    # Each seed leaves some kinds of step out, so that the others meet more often.
    steps = {step: weight for step, weight in STEPS.items() if rng.random() < 0.7} | {deliver: 5}
    try:
        for number in range(LENGTH):
            world.log.append(f"step {number}")
            take_a_step(world, steps if number > 1 else {deliver: 1})
            check_everything(world)
        world.varve("verify", *(["--replicas"] if world.replica else []))
    except Exception as failure:
        story = "\n".join(line if line.startswith("step") else f"  {line}" for line in world.log)
        raise AssertionError(
            f"seed {seed} fails; replay it with ./dev simulate --seed {seed}\n"
            f"{story}\n{''.join(world.settings().values())}"
        ) from failure
    finally:
        world.endpoint.close()


def take_a_step(world, steps):
    """A step that cannot be taken now returns False, and another is drawn."""
    likely, world.next_steps = world.next_steps, []
    if likely and world.rng.random() < 0.75 and world.rng.choice(likely)(world) is not False:
        return
    while True:
        [step] = world.rng.choices(list(steps), list(steps.values()))
        if step(world) is not False:
            return
