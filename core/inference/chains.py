"""Several Markov chains that tune themselves, and then run until their draws can be trusted."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from wold.core.inference.convergence import Convergence, convergence
from wold.core.inference.metropolis import STEPS, Bell, Proposal, advance
from wold.core.inference.newton import Batched
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, blocks, stream

GOOD_R_HAT = 1.02
_ENOUGH_EFFECTIVE = 400
_CHEAP_THINNING = 10
_MOST_STEPS = 600_000  # of all chains together, unless so many draws are asked for
_FEWEST_IN_A_CHAIN = 25
_WORTH_THREADS = 1e-4  # seconds for one value of the target; below it, threads only queue for the interpreter


@dataclass(frozen=True, eq=False)
class Chains:
    """The draws so far; there are none during the warm-up. `convergence` may lag until `done` is 1."""

    done: float
    points: Array  # [chain, draw, variable]
    heights: Array  # [chain, draw]
    steps: int = 0  # of each chain, after the warm-up
    acceptance: float = 0.0
    convergence: Convergence | None = None


def run_chains(
    target: Batched, bell: Bell, chains: int, draws: int, seed: int, workers: Workers
) -> Iterator[Chains]:
    """`target` is a log density of unbounded variables, and `bell` a first guess at it, centred where it is finite.

    The chains are thinned to `draws` in all. They run on until a quarter of those are effective, if ten times as
    many steps will do it, and in any case, up to a limit, until they agree and 400 are effective.
    """
    runner = _Runner(target, bell, chains, seed, workers)
    warm_up = max(2, -(-len(bell.centre) // 5)) * 8 * STEPS
    wanted = max(_FEWEST_IN_A_CHAIN, -(-draws // chains))
    for steps in runner.warm_up(warm_up):
        yield Chains(
            steps / (warm_up + 5 * wanted), np.empty((chains, 0, len(bell.centre))), np.empty((chains, 0))
        )

    kept = np.empty((chains, 2 * wanted + STEPS, len(bell.centre) + 1))
    count, stride, steps, accepted, done = 0, 1, 0, 0.0, warm_up / (warm_up + 5 * wanted)
    check, goal, found = wanted, 5.0 * wanted, None
    most = max(_CHEAP_THINNING * wanted, _MOST_STEPS // chains)
    while True:
        points, heights, moved = runner.advance()
        fresh = np.dstack([points, heights])[:, -steps % stride :: stride]
        kept[:, count : count + fresh.shape[1]] = fresh
        count, steps, accepted = count + fresh.shape[1], steps + STEPS, accepted + float(moved.sum())
        while count >= 2 * wanted:
            # A new array, as earlier results are views of the old one.
            thinned, kept = kept[:, :count:2], np.empty_like(kept)
            count, stride = thinned.shape[1], 2 * stride
            kept[:, :count] = thinned
        shown, finished = kept[:, :count], False
        if steps >= check:
            shown = shown[:, np.linspace(0, count - 1, wanted).round().astype(int)]
            found = convergence(np.moveaxis(shown[..., :-1], 2, 0), workers)
            goal = min(most, _steps_needed(found, steps, wanted, chains))
            finished, check = goal <= steps, int(np.clip(goal, 1.15 * steps, 2 * steps))
        done = 1.0 if finished else max(done, min(0.99, (warm_up + steps) / (warm_up + max(goal, check))))
        yield Chains(done, shown[..., :-1], shown[..., -1], steps, accepted / (chains * steps), found)
        if finished:
            return


def _steps_needed(found: Convergence, steps: int, wanted: int, chains: int) -> float:
    each, quarter = steps / float(found.effective.min()), wanted * chains / 4
    needed = max(min(each * quarter, _CHEAP_THINNING * wanted), each * min(quarter, _ENOUGH_EFFECTIVE))
    # Short chains give a noisy R-hat even when their draws are independent.
    return needed if found.r_hat.max() <= GOOD_R_HAT + 4 / wanted else max(needed, 1.5 * steps)


class _Runner:
    def __init__(self, target: Batched, bell: Bell, chains: int, seed: int, workers: Workers) -> None:
        self.target, self.workers = target, workers
        self.randoms = [stream(seed, "chain", chain) for chain in range(chains)]
        self.proposal = Proposal(bell, 0.5, 2 / np.sqrt(len(bell.centre)))
        self.points = np.array([self._start(bell, random) for random in self.randoms])
        self.groups, self._quickest = [slice(0, chains)], np.inf

    def _start(self, bell: Bell, random: np.random.Generator) -> Array:
        """More widely spread than the target, so that R-hat can tell if the chains fail to meet."""
        floor = self.target(bell.centre[None])[0] - 20 - 5 * len(bell.centre)
        for spread in 2 * 0.9 ** np.arange(150):
            point = bell.centre + spread * bell.root @ random.standard_normal(len(bell.centre))
            if self.target(point[None])[0] > floor:
                return point
        return bell.centre

    def advance(self) -> tuple[Array, ...]:
        def run(group: slice) -> tuple[Array, Array, Array]:
            return advance(self.target, self.proposal, self.points[group], self.randoms[group], self.workers)

        if len(self.groups) > 1:
            parts = list(self.workers.map(run, self.groups))
        else:
            started, chains = time.thread_time(), len(self.points)
            parts = [run(self.groups[0])]
            # The first call may have had to compile.
            first, self._quickest = (
                self._quickest == np.inf,
                min(self._quickest, time.thread_time() - started),
            )
            if not first and self._quickest > _WORTH_THREADS * STEPS * chains:
                self.groups = blocks(chains, -(-chains // self.workers.threads))
        points, heights, accepted = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        self.points = points[:, -1].copy()
        return points, heights, accepted

    def warm_up(self, steps: int) -> Iterator[int]:
        """Refit the bell to ever longer windows, and keep tuning the lengths of the moves."""
        seen, since = [], 0
        for step in range(STEPS, steps + 1, STEPS):
            points, _, accepted = self.advance()
            seen.append(points)
            since += 1
            self.proposal = self.proposal.tuned(accepted, 3 / np.sqrt(since))
            if 8 * step in (steps, 2 * steps, 4 * steps, 7 * steps):
                window = np.concatenate(seen[len(seen) // 3 :], axis=1)
                self.proposal, since = replace(self.proposal, bell=self.proposal.bell.refitted(window)), 0
            yield step
